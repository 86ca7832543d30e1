"""A run's own files, and the tables of results that are written beside them."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgepinn import data, folder, runtime
from edgepinn.api.arguments import Place
from edgepinn.controlling.estimation import SENSING_FILE
from edgepinn.controlling.goal_file import GOAL_FILE
from edgepinn.controlling.tracking.cameras import SIGHT_FILE
from edgepinn.errors import RunError
from edgepinn.run import manifest
from edgepinn.runtime.build import BUILD_FILE, RTL_FOLDER

if TYPE_CHECKING:
    import pandas

    from edgepinn.run.fitted import Run

PAGE = "report.html"
OWN_FILES = (PAGE, BUILD_FILE, GOAL_FILE, SENSING_FILE, SIGHT_FILE, *manifest.FILES, *runtime.FILES)
DERIVED = (*runtime.FILES, SENSING_FILE, SIGHT_FILE, RTL_FOLDER)
"""What holds weights, and so goes with them. The build's description stays, so that a refit can keep to it."""


def joined(table: "pandas.DataFrame", columns: Mapping[str, Any], out: Place | None) -> "pandas.DataFrame":
    """A column of the user's that has a result's name is kept, as NAME_given."""
    renamed, taken = {}, {*map(str, table.columns), *columns}
    for name in set(columns).intersection(table.columns):
        renamed[name] = next(
            new for n in range(1, len(taken) + 1) if (new := name + "_given" * n) not in taken
        )
    joined = table.rename(columns=renamed)
    for name, values in columns.items():
        joined[name] = values
    if out is not None:
        if Path(out).name in OWN_FILES and (Path(out).parent / folder.MANIFEST).exists():
            raise RunError(f"{out} is one of the run's own files; choose another --out, such as a .csv file")
        data.write_table(joined, out)
    return joined


def write_page(run: "Run", place: Path) -> None:
    from edgepinn.report.page import render_report

    (place / PAGE).write_text(render_report(run), encoding="utf-8")
