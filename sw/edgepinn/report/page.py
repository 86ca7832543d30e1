"""A run's page, from templates with a section each."""

from collections import Counter

from edgepinn.fitting.trial import STRICT
from edgepinn.report.file_names import without_folders
from edgepinn.report.formulas import formulas_of
from edgepinn.report.pictures import pictures_of
from edgepinn.report.plots import plot_of
from edgepinn.report.template import render_page
from edgepinn.run.fitted import Run


def render_report(run: Run) -> str:
    report = without_folders(run.report)
    shown: Counter[str] = Counter()
    for trace in run.traces:
        shown[trace.name.partition(" at ")[0]] += len(trace.times)
    return render_page(
        "page.html",
        report=report,
        model=run.model,
        physics=report["method"] != "network",
        strict=report["physics_weight"] >= STRICT,
        quantization=report.get("quantization"),
        formulas=formulas_of(run.model, report["sensors"]),
        traces=[(trace, plot_of(trace, report)) for trace in run.traces],
        stacks=[pictures_of(frames) for frames in run.frames],
        spatial=len(run.model.variables) > 1,
        shown=shown,
    )
