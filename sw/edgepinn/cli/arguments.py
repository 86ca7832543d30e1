"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from edgepinn.errors import EdgepinnError

ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="A Newton file, or a bundled model's name.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `fit` wrote.")]
OutFile = Annotated[Path, typer.Option(metavar="FILE.csv", help="Where to write the table, in SI.")]
AsMeasured = Annotated[
    bool, typer.Option("--as-measured", help="Values as the sensor reads them, with its zero.")
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Emissivity = Annotated[float | None, typer.Option(metavar="E", help="The surface's; 0.95 for matt paint.")]
Reflected = Annotated[
    str | None,
    typer.Option(
        metavar="TEMPERATURE", help="Of what the surface mirrors, as 23degC; by default the room's."
    ),
]
Texts = list[str] | None


def pairs(flag: str, texts: Texts) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value):
            raise EdgepinnError(f"{flag} {text}: write a name, = and a value")
        if found.setdefault(name, value) != value:
            raise EdgepinnError(f"{flag} gives {name} twice; keep one")
    return found
