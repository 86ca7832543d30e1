"""Checks of the RTL as text: lint, and that what is generated is current."""

import pytest

from edgepinn import sources
from edgepinn.board.registers.__main__ import generated
from edgepinn.compilation import tools

# The sensors' models are behavioural, with delays and blocking assignments.
FILES = [
    path
    for path in sorted(sources.HW.rglob("*"), key=lambda path: (not path.stem.endswith("_pkg"), path))
    if path.suffix in (".v", ".sv") and not {"models", "formal"} & set(path.relative_to(sources.HW).parts)
]


@pytest.mark.parametrize("top", [path.stem for path in FILES if not path.stem.endswith("_pkg")])
def test_each_module_passes_verilators_lint(program, top, tmp_path):
    program("verilator")
    assert "%Warning" not in tools.run("verilator", ["--lint-only", "-Wall", "--top", top, *FILES], tmp_path)


def test_packages_and_pages_match_the_register_maps():
    stale = [path.name for path, text in generated().items() if not path.exists() or path.read_text() != text]
    assert not stale, "run `make registers`"
