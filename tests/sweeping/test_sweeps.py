import csv
import json
import shutil
import xml.etree.ElementTree as ElementTree
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import edgepinn
from benchmarks import pendulums, reproduce
from edgepinn import EdgepinnError, SweepError
from edgepinn.cli.main import app
from edgepinn.sweeping import jobs
from edgepinn.sweeping.store import opened

STORED = Path(__file__).with_name("stored") / "sweep-1"
PENDULUM = {"initial": {"phi": 1}, "ranges": {"t": (0, 2)}}


def plots_of(result):
    page = (result.path / "report.html").read_text()
    plots = [
        ElementTree.fromstring(f"<svg {part.partition('</svg>')[0]}</svg>")
        for part in page.split("<svg ")[1:]
    ]
    return {
        plot.get("aria-label"): plot.findall("path[@class='dot']") for plot in plots if plot.get("aria-label")
    }


def test_the_error_is_that_of_a_fit_which_never_saw_those_samples(sweep, cup):
    result = sweep("cooling", cup, hold_out="end", share=0.5, method="pinn,network")
    run = edgepinn.fit("cooling", {name: values[:150] for name, values in cup.items()})
    expected = np.sqrt(
        np.mean((edgepinn.predict(run, cup["t"][150:], bands=False)["T"] - cup["T"][150:]) ** 2)
    )
    ours, plain = result.table.to_dict("records")
    assert (ours["rmse_T"], ours["error"]) == pytest.approx((expected, expected / cup["T"][150:].std()))
    assert (ours["trained"], ours["tested"], ours["data"]) == (150, 150, "measured")
    assert ours["fitted_tau"] == pytest.approx(60, rel=0.01)
    assert plain["error"] > 10 * ours["error"]
    assert pd.read_csv(result.path / "table.csv")["error"].tolist() == pytest.approx(
        result.table["error"].tolist()
    )


def test_the_truth_judges_a_noisy_log(sweep, cup):
    truth = {"t": cup["t"], "T": 290 + 60 * np.exp(-cup["t"] / 60)}
    assert sweep("cooling", cup, truth=truth).table["rmse_T"][0] < 0.02
    with pytest.raises(SweepError, match="the data itself"):
        sweep("cooling", cup, truth=cup)


def test_a_simulation_is_labelled_and_its_models_share_it(sweep):
    result = sweep(["pendulum-ideal", "pendulum"], guesses={"L": 0.3}, points=50, **PENDULUM)
    assert result.table["data"].tolist() == ["simulated"] * 2
    assert result.table["error"].max() < 1e-4
    assert result.table["fitted_L"][1] == pytest.approx(0.325 * 9.81 / 9.8, rel=1e-4)
    assert "Simulated data" in (result.path / "report.html").read_text()


def test_a_field_is_judged_beyond_its_training_frames(sweep):
    model = edgepinn.parse_model(
        "k : unknown m**2/s > 0;"
        "rod : dynamics(t: time, x: distance in [0, 1 m]) -> (u: dimensionless) ="
        "{ d(u, t) ~ k * d(u, x, 2), at x = 0: u ~ 0, at x = 1 m: u ~ 0 }"
    )
    t, x = (axis.ravel() for axis in np.meshgrid(np.linspace(0, 1, 20), np.linspace(0.1, 0.9, 9)))
    data = {"t": t, "x": x, "u": np.exp(-0.1 * np.pi**2 * t) * np.sin(np.pi * x)}
    (row,) = sweep(model, data, hold_out="end", noise=1e-3).table.to_dict("records")
    assert (row["trained"], row["tested"]) == (16 * 9, 4 * 9)
    assert row["rmse_u"] < 1e-3
    assert row["fitted_k"] == pytest.approx(0.1, rel=0.02)


def test_networks_share_their_fit_and_may_miss_the_limits(sweep, cup):
    result = sweep("cooling", cup, width=2, weight_bits="2,10")
    coarse, fine = result.table.to_dict("records")
    assert (result.computed, coarse["status"], coarse["meets_limits"], fine["meets_limits"]) == (
        3,
        "done",
        False,
        True,
    )
    assert coarse["network_error"] > 1e-3 > fine["network_error"]
    assert (fine["shape"], fine["used_weight_bits"], fine["estimated_dsps"]) == ("2x2x1", 10, 2 * 2 + 2)
    plots = plots_of(result)
    assert len(plots["error against CPU seconds to fit"]) == 1
    assert len(plots["network error against LUTs, estimated"]) == 2
    again = sweep("cooling", cup, width=2, weight_bits="2,10,3")
    assert (again.computed, again.reused) == (1, 3)


def test_noise_in_any_unit_is_plotted(sweep, cup):
    result = sweep("cooling", cup, points=20, noise="0,1%,2.5e0%,0.5 K")
    plots = plots_of(result)
    assert [len(plots[f"error against added noise ({unit})"]) for unit in "%K"] == [3, 2]
    assert "In every row: model cooling, method pinn, points 20," in (result.path / "report.html").read_text()


def test_only_what_changed_is_run_again(sweep, cup):
    first = sweep("cooling", cup, points=20)
    assert sweep("cooling", cup, points=20, cluster="never reached").table.equals(first.table)
    assert sweep("cooling", cup, points="20,30").computed == 1
    model = edgepinn.load_model("cooling")
    changes = [
        sweep("cooling", cup | {"T": cup["T"] + (cup["t"] == 7) * 1e-6}, points=20),
        sweep(edgepinn.parse_model(model.source.replace("10 day", "9 day"), "cooling"), cup, points=20),
        sweep("cooling", cup, points=20, share=0.3),
        sweep("cooling", cup, points=20, values={"ambient": 290}),
    ]
    assert [(each.computed, each.reused, len(each.table)) for each in changes] == [(1, 0, 1)] * 4
    for job in (first.path / "jobs").iterdir():
        job.write_text(job.read_text().replace('"trained": 20', '"trained": 21'))
    assert sweep("cooling", cup, points=20).table["trained"].tolist() == [20]


def test_a_failure_ends_nothing_and_the_command_says_so(address, cup, tmp_path):
    pd.DataFrame(cup).to_csv(tmp_path / "cup.csv", header=["t (s)", "T (K)"], index=False)
    flags = ["--points", "2,20,5000", "--cluster", address, "--out", str(tmp_path / "out")]
    done = CliRunner().invoke(app, ["sweep", "cooling", str(tmp_path / "cup.csv"), *flags])
    assert done.exit_code == 1
    assert "2 of 3 rows failed" in str(done.exception)
    table = pd.read_csv(tmp_path / "out" / "table.csv")
    assert table["status"].tolist() == ["failed", "done", "failed"]
    assert "cannot determine" in table["cause"][0]
    assert "240 samples" in table["cause"][2]


def test_a_worker_of_another_version_does_nothing():
    assert "install 0.0.0" in jobs.attempt("0.0.0", pytest.fail)["cause"]


def test_a_name_stays_text(sweep, cup):
    name = "=1+1</title><script>alert(1)</script>"
    result = sweep([replace(edgepinn.load_model("cooling"), name=name), "cooling"], cup, points=20)
    with (result.path / "table.csv").open() as file:
        assert next(csv.DictReader(file))["model"] == "'" + name
    assert "<script>alert" not in (result.path / "report.html").read_text()
    assert any(name in dot.find("title").text for dot in plots_of(result)["error against CPU seconds to fit"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"table.csv": "mine"}, "holds no sweep"),
        ({"sweep.json": "[]"}, "holds no sweep"),
        ({"sweep.json": json.dumps({"format": "edgepinn-sweep", "version": 2})}, "version 2"),
    ],
)
def test_another_folder_is_left_alone(sweep, cup, tmp_path, files, message):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(SweepError, match=message):
        sweep("cooling", cup, out=tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_a_second_writer_is_refused(sweep, cup, tmp_path):
    with opened(tmp_path), pytest.raises(SweepError, match="another command"):
        sweep("cooling", cup, out=tmp_path)


def test_a_stored_sweep_is_read(tmp_path):
    (job,) = (STORED / "jobs").iterdir()
    with opened(shutil.copytree(STORED, tmp_path / "sweep")) as store:
        assert store.get(job.stem)["fitted_tau"] == pytest.approx(60, rel=1e-4)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("pendulum", PENDULUM, "add --true L=VALUE"),
        ("pendulum-ideal", {"initial": {"phi": 1}}, "add --range t="),
        ("pendulum-ideal", {"ranges": {"t": (0, 2)}}, "needs --initial"),
        ("pendulum-ideal", PENDULUM | {"noise": "2K"}, "cannot convert K to rad"),
        ("pendulum-ideal", PENDULUM | {"guesses": {"M": 1}}, "no unknown called M"),
        ("pendulum-ideal", PENDULUM | {"workers": 2}, "or else --cluster"),
        ("pendulum-ideal", PENDULUM | {"hold_out": "end"}, "nothing is held out"),
        ("pendulum-motor", PENDULUM, "has an input"),
        (["pendulum-ideal", "cooling"], PENDULUM, "no sensor phi"),
    ],
)
def test_a_bad_request_writes_nothing(sweep, tmp_path, model, options, message):
    with pytest.raises(EdgepinnError, match=message):
        sweep(model, **options)
    assert not list(tmp_path.iterdir())


def test_the_reproduction_skips_what_it_has_no_data_for(monkeypatch, tmp_path):
    monkeypatch.setattr(pendulums, "DATA", tmp_path)
    rows = [reproduce.row_of(case, pytest.fail, True) for case in reproduce.real_pendulum(pytest.fail)]
    assert {row["data"] for row in rows} == {"skipped: ../shared/data is absent"}
    assert [row["printed"] for row in rows if row["case"] == "67 even points"] == [0.2325]
