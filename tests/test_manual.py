"""The manual's examples run, its other commands parse, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import typer

import edgepinn
from edgepinn.cli.main import app
from examples.simulated_pendulum import simulate

ROOT = Path(__file__).resolve().parents[1]
TUTORIAL = ROOT / "docs" / "tutorial.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = typer.main.get_command(app).commands
FENCED = re.compile(r"(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)```", re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page, language):
    return "".join(
        code for excuse, kind, code in FENCED.findall(text_of(page)) if kind == language and not excuse
    )


def follow(page, folder):
    """A page's shell blocks in one shell, and then its Python blocks in one interpreter."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for language, interpreter in (("sh", ["bash", "-euc"]), ("python", [sys.executable, "-c"])):
        if code := examples(page, language):
            done = subprocess.run(
                [*interpreter, code],
                cwd=folder,
                env=os.environ | {"PATH": path},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr


def test_the_examples_run(tmp_path, subtests, program):
    """The other pages start from what the tutorial leaves, and from a log of the reader's own."""
    program("iverilog")
    start = tmp_path / "start"
    shutil.copytree(ROOT / "examples", start / "examples")
    follow(TUTORIAL, start)
    assert edgepinn.load_run(start / "runs" / "pendulum").parameters["L"].value == pytest.approx(
        0.457, rel=1e-3
    )

    times, angles = simulate()
    log = np.column_stack([times, np.degrees(angles)])
    np.savetxt(start / "swing.csv", log, delimiter=",", header="Time,Angle", comments="")
    for page in PAGES:
        if page != TUTORIAL and (examples(page, "sh") or examples(page, "python")):
            with subtests.test(page.name):
                follow(page, shutil.copytree(start, tmp_path / page.stem))


@each_page
def test_the_commands_have_those_options(page):
    for name, rest in re.findall(r"(?:^ *|`)edgepinn ([a-z]+)([^`\n]*)", text_of(page), re.MULTILINE):
        if name in COMMANDS or "--" in rest:
            known = {
                flag for option in COMMANDS[name].params for flag in (*option.opts, *option.secondary_opts)
            }
            given = {word.strip("[]") for word in shlex.split(rest, comments=True)}
            assert {word for word in given if word.startswith("--")} <= known | {"--help"}, name + rest


@each_page
def test_the_make_targets_exist(page):
    targets = set(re.findall(r"^([a-z-]+):", text_of(ROOT / "Makefile"), re.MULTILINE))
    targets |= {f"bench-{file.stem}" for file in (ROOT / "benchmarks").glob("*.py")}
    assert (
        set(re.findall(r"(?:^ {4}|`)make ([a-z-]+[a-z])(?![\w*-])", text_of(page), re.MULTILINE)) <= targets
    )


@each_page
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", FENCED.sub("", text_of(page))):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                file
            )


def test_the_reference_has_every_command_and_public_name():
    reference = text_of(ROOT / "docs" / "commands.md")
    assert [name for name in (*COMMANDS, *edgepinn.__all__) if f"`{name}`" not in reference] == []


def test_the_readme_leads_to_every_page():
    readme = text_of(ROOT / "README.md") + text_of(ROOT / "docs" / "benchmarks.md")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"{page.name}" not in readme] == []
