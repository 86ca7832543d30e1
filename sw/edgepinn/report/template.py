"""Fill a template in `assets/`, and inline the style and the scripts."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from edgepinn.report import digits, notation

SCRIPTS = (
    "axes.js",
    "samples.js",
    "drawing.js",
    "plots.js",
    "charts.js",
    "painting.js",
    "pictures.js",
    "replay.js",
)


def render_page(template: str, **content: Any) -> str:
    """The whole page. It asks for nothing from outside itself, and its policy forbids it to."""
    style, script = _asset("page.css"), "\n".join(map(_asset, SCRIPTS))
    page = (
        _environment()
        .get_template(template)
        .render(
            **content,
            style=Markup(style),
            script=Markup(script),
            policy=(
                f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
                "base-uri 'none'; form-action 'none'"
            ),
        )
    )
    # A file name that is not UTF-8 arrives with lone surrogates, which could not be saved.
    return page.encode("utf-8", "replace").decode("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def _asset(name: str) -> str:
    return (files("edgepinn.report") / "assets" / name).read_text(encoding="utf-8")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "as_written": digits.as_written,
        "estimate": notation.estimate,
        "exact": notation.exact,
        "figure": notation.figure,
        "number": notation.number,
        "percent": notation.percent,
        "stretch": notation.stretch,
        "unit": notation.unit,
        "within": notation.within,
        "count": "{:,}".format,
    }
    return environment
