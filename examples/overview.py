"""Draw the README's picture from a simulated log. It needs matplotlib, which edgepinn does not install."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from simulated_pendulum import DRY, LENGTH, QUADRATIC, VISCOUS, simulate

import edgepinn
from edgepinn.runtime import load_deployment

FITTED_SECONDS = 25
STEP = 0.04  # s
DATA, OURS, TRUTH = "#8c8c8c", "#1565c0", "#d95f02"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="the picture to write, as docs/overview.png")
    file = parser.parse_args().file

    times, readings = simulate()
    seen = times <= FITTED_SECONDS
    with tempfile.TemporaryDirectory() as folder:
        run = edgepinn.fit("pendulum-learned", {"t": times[seen], "phi": readings[seen]}, out=folder)
        edgepinn.quantize(run)
        deployment = load_deployment(folder)
    fitted = edgepinn.predict(run, {"t": times}, as_measured=True)

    figure = Figure(figsize=(11, 2.9), layout="constrained")
    log, law, orbit = figure.subplots(ncols=3, width_ratios=[2, 1.15, 1.15])

    low, high = run.parameters["L"].ci95
    log.axvspan(FITTED_SECONDS, times[-1], color="#f1f1f1")
    log.plot(times, readings, ".", color=DATA, markersize=2, label="simulated log")
    log.plot(
        times, fitted["phi"], color=OURS, linewidth=0.7, label=f"fit, and forecast after {FITTED_SECONDS} s"
    )
    log.set(title=f"L = {low:.5f} to {high:.5f} m (true: {LENGTH})", xlabel="time (s)", ylabel="angle (rad)")

    friction, rates = run.laws["friction"], np.linspace(-6, 6, 400)
    law.fill_between(rates, *friction.band(rates), color=OURS, alpha=0.25, linewidth=0)
    law.plot(rates, friction(rates), color=OURS, label="learned, 95% band")
    law.plot(
        rates,
        (VISCOUS + QUADRATIC * abs(rates)) * rates + DRY * np.sign(rates),
        "--",
        color=TRUTH,
        label="true",
    )
    law.set(title="The friction law", xlabel="rate (rad/s)", ylabel="rad/s²")

    exact = edgepinn.predict(run, {"t": np.arange(0, 6, STEP / 4)})[["phi", "phi_dot"]].to_numpy()
    states = [exact[0]]
    for _ in exact[4::4]:
        states.append(deployment.run([[*states[-1], STEP]])[0][0])
    orbit.plot(*exact.T, color=DATA, linewidth=0.6, label="equation")
    orbit.plot(*np.transpose(states), ".", color=OURS, markersize=3, label="fed its own output")
    orbit.set(title="The quantized network", xlabel="angle (rad)", ylabel="rate (rad/s)")

    for axes, place in ((log, "upper right"), (law, "upper left"), (orbit, "center")):
        axes.legend(frameon=False, fontsize=8, loc=place)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=130)


if __name__ == "__main__":
    main()
