"""The dissertation's pendulum and heat experiments as sweeps: its figures, its recipe run here, and ours."""

import argparse
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dask.system import CPU_COUNT

import edgepinn
from benchmarks import dissertation as printed
from benchmarks import fields, pendulums
from benchmarks.recipes import Recipe, for_pendulum
from benchmarks.results import ROOT, Results
from edgepinn.data import write_table
from edgepinn.sweeping.cluster import local_cluster
from edgepinn.sweeping.store import opened
from edgepinn.sweeping.table import Sweep
from examples import simulated_block

FOLDER = ROOT / "build" / "reproduce"
SEEDS = 5
FIFTH = 48.62  # s, of its record
REAL_RECIPE = {"layers": "32-32-32", "rate": 0.05, "weight": 0.1, "collocation": 8000, "steps": 50_000}
"""Section 3.5.2. It gives no start for the damping, which it learns; that is taken from section 3.3.1."""
Sweeper = Callable[..., Sweep]


@dataclass(frozen=True)
class Case:
    experiment: str
    name: str
    data: str
    printed: tuple[float, float | None]
    sweep: Sweep | None = None
    """None where the data is absent."""
    where: tuple[str, float] = ("seed", 0)
    """A column of the sweep's table, and its value in this case's rows."""
    recipe: Callable[[int], Recipe] | None = None
    """From the number of our row."""
    headline: bool = False
    """Its recipe is run even without --every-recipe."""


def ideal_pendulum(sweeper: Sweeper) -> Iterator[Case]:
    simulated = partial(sweeper, model="pendulum-ideal", initial={"phi": "-90deg"}, ranges={"t": (0, 6)})
    case = partial(Case, "ideal pendulum", data="simulated, as its own")
    for spacing, figures in {"even": printed.DENSE | printed.EVEN, "random": printed.RANDOM}.items():
        seeds = range(SEEDS if spacing == "random" else 1)
        sweep = simulated(f"ideal-{spacing}", points=figures, spacing=spacing, seed=seeds)
        for points, pair in figures.items():
            recipe = partial(for_pendulum, sweep, layers="32-32-32" if points in printed.DENSE else "5-5-5")
            own = {"sweep": sweep, "where": ("points", points), "headline": points in (150, 10, 5)}
            yield case(f"{points} {spacing} points", printed=pair, recipe=recipe, **own)
    sweep = simulated("ideal-adjacent", points=printed.ADJACENT, spacing="first")
    for points, (figure, layers) in printed.ADJACENT.items():
        recipe = partial(for_pendulum, sweep, layers=layers, steps=7000)  # Its longest took 6,664.
        own = {"sweep": sweep, "where": ("points", points), "headline": points == 5}
        yield case(f"first {points} points", printed=(figure, None), recipe=recipe, **own)
    sweep = simulated("ideal-noisy", points=100, noise=printed.NOISY, seed=range(SEEDS))
    for noise, pair in printed.NOISY.items():
        recipe = partial(for_pendulum, sweep, steps=4100)  # Its latest optimum came at 4,022.
        own = {"sweep": sweep, "where": ("noise", noise), "headline": noise in (0.1, 0.5, 1.5)}
        yield case(f"100 points, noise {noise}", printed=pair, recipe=recipe, **own)


def real_pendulum(sweeper: Sweeper) -> Iterator[Case]:
    logs = {log.name: log for log in pendulums.LOGS}

    def cases(folder: str, log: pendulums.Log, end: float, **options: Any) -> Callable[..., Case]:
        if not (pendulums.DATA / log.file).exists():
            return partial(Case, "real pendulum", data="skipped: ../shared/data is absent")
        options = {"hold_out": "scattered", "ranges": {"t": (0, end)}, "guesses": {"L": log.length}} | options
        sweep = sweeper(folder, dict(zip(("t", "phi"), log.read(), strict=True)), model="pendulum", **options)
        flags = REAL_RECIPE | {"length": log.length, "damping": 0.001, "learn-damping": True}
        recipe = partial(for_pendulum, sweep, **flags)
        return partial(Case, "real pendulum", data=f"stand-in: {log.name} log", sweep=sweep, recipe=recipe)

    for end, pair in printed.DOMAINS.items():
        case = cases(f"real-{end:.0f}s", logs["ferrucci" if end <= FIFTH else "lefebvre"], end)
        yield case(f"first {end:.0f} s, dense", printed=pair, headline=end in (FIFTH, 194.33))
    for spacing, figures in {"even": printed.REAL_EVEN, "random": printed.REAL_RANDOM}.items():
        seeds = range(SEEDS if spacing == "random" else 1)
        case = cases(f"real-{spacing}", logs["ferrucci"], FIFTH, points=figures, spacing=spacing, seed=seeds)
        for points, pair in figures.items():
            yield case(
                f"{points} {spacing} points", printed=pair, where=("points", points), headline=points == 67
            )
    for percent, pair in printed.FORECASTS.items():
        case = cases(
            f"real-forecast-{percent}", logs["ferrucci"], FIFTH, hold_out="end", share=1 - percent / 100
        )
        yield case(f"forecast from {percent}%", printed=pair)


def heated_block(sweeper: Sweeper) -> Iterator[Case]:
    block = simulated_block.simulate("edge")
    case = partial(Case, "heated block", data="stand-in: simulated block")

    def cropped(folder: str, side: int, frames: int, **axes: Any) -> tuple[Sweep, Callable[..., Recipe]]:
        """Like its own, the crop is a central square, and 441 even frames judge the fit."""
        crop = np.s_[:, 12 - side // 2 : 12 + side // 2, 16 - side // 2 : 16 + side // 2]
        measured, truth = block.measured[crop], block.truth[crop]
        kept, tested = (np.linspace(0, len(block.times) - 1, n).round().astype(int) for n in (frames, 441))
        sweep = sweeper(
            folder,
            {"t": block.times[kept], "T": measured[kept], "simulated": True},
            model="heat-plate-axes",
            truth={"t": block.times[tested], "T": truth[tested]},
            columns=["t=t:s", "T=T:K"],
            pitch=fields.BLOCK_PITCH,
            **axes,
        )
        arrays = fields.recipe_arrays(block.times, measured, truth)
        return sweep, lambda _, **options: Recipe("dissertation_heat.py", arrays, options)

    for side, pair in printed.CROPS.items():
        sweep, recipe = cropped(f"heat-crop-{side}", side, 819)
        own = {"sweep": sweep, "recipe": partial(recipe, frames=819), "headline": side == 8}
        yield case(f"{side}x{side} pixels, 819 frames", printed=pair, **own)
    sweep, recipe = cropped("heat-frames", 8, len(block.times), points=[64 * n for n in printed.FRAMES])
    for frames, pair in printed.FRAMES.items():
        own = {"where": ("points", 64 * frames), "recipe": partial(recipe, frames=frames)}
        yield case(f"8x8, {frames} frames", printed=pair, sweep=sweep, headline=frames == 13, **own)
    sweep, recipe = cropped("heat-random", 8, len(block.times), points=printed.SCATTERED, spacing="random")
    for points, pair in printed.SCATTERED.items():
        own = {"where": ("points", points), "recipe": partial(recipe, samples=points)}
        yield case(f"8x8, {points} random points", printed=pair, sweep=sweep, headline=points == 832, **own)


def row_of(case: Case, run: Callable[[Recipe], dict[str, Any]], every_recipe: bool) -> dict[str, Any]:
    row = {"experiment": case.experiment, "case": case.name, "data": case.data}
    row |= dict(zip(("printed", "printed_no_physics"), case.printed, strict=True))
    if case.sweep is None or case.recipe is None:
        return row
    table = case.sweep.table[case.sweep.table[case.where[0]] == case.where[1]]
    errors = table.filter(like="rmse_").iloc[:, 0].fillna(np.inf)
    ours, plain = (errors[table["method"] == method] for method in ("pinn", "network"))
    if case.headline or every_recipe:
        row |= run(case.recipe(ours.index[0]))
    row |= {"ours": ours.iloc[0], "ours_worst_seed": ours.max() if len(ours) > 1 else None}
    row |= {"ours_no_physics": plain.iloc[0], "our_seconds": table["fit_seconds"].iloc[0]}
    row = {name: "failed" if value == np.inf else value for name, value in row.items() if not pd.isna(value)}
    failed = table[table["status"] == "failed"]
    return row | {"our_cause": "; ".join(f"{each.method}: {each.cause}" for each in failed.itertuples())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seconds", type=float, default=15, help="of CPU, for each recipe; default: %(default)s"
    )
    parser.add_argument("--every-recipe", action="store_true", help="run the recipe on every case")
    given = parser.parse_args()
    with opened(FOLDER / "recipes") as store:
        with local_cluster(CPU_COUNT) as cluster:

            def sweeper(folder: str, *data: Any, model: str, **options: Any) -> Sweep:
                print(f"Sweeping {folder}", file=sys.stderr)
                return edgepinn.sweep(
                    model, *data, out=FOLDER / folder, method="pinn,network", cluster=cluster, **options
                )

            cases = [case for each in (ideal_pendulum, real_pendulum, heated_block) for case in each(sweeper)]
        run = partial(Recipe.run, store=store, seconds=given.seconds)
        with ThreadPoolExecutor(CPU_COUNT) as pool:
            rows = list(pool.map(partial(row_of, run=run, every_recipe=given.every_recipe), cases))
    report(rows, given.seconds)


def report(rows: list[dict[str, Any]], seconds: float) -> None:
    table = pd.DataFrame(rows)
    write_table(table, FOLDER / "table.csv")
    results = Results("reproduce")
    title = (
        f"RMSE in rad or K. Printed figures are from its own data; each recipe had {seconds:g} CPU-seconds"
    )
    results.section(
        "cases", title, [{name: row[name] for name in row if name != "our_cause"} for row in rows]
    )
    for row in (row for row in rows if row.get("our_cause")):
        print(f"Failed: {row['experiment']}, {row['case']}: {row['our_cause']}")
    ours, run = pd.to_numeric(table["ours"], errors="coerce"), table["ours"].notna()
    results.write(cases_run=int(run.sum()), cases_under_printed=int((ours < table["printed"]).sum()))
    print(f"Wrote {FOLDER / 'table.csv'}; each sweep's table and page are in a folder beside it")


if __name__ == "__main__":
    main()
