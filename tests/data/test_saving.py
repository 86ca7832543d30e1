import csv

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edgepinn.data import saving

CELLS = st.tuples(st.floats(allow_nan=False), st.integers(-(2**63), 2**63 - 1), st.text('a ,"\r\né'))


@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.lists(CELLS, min_size=1, max_size=7))
def test_the_csv_module_reads_back_every_cell(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(saving, "BLOCK_CELLS", 4)
    rows = [(number, whole, f"x{text}") for number, whole, text in cells]
    saving.write_table(pd.DataFrame(rows, columns=["a,b", "n", "n"]), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        header, *read = csv.reader(file)
    assert header == ["a,b", "n", "n"]
    assert [(float(number), int(whole), text) for number, whole, text in read] == rows


def test_each_kind_of_column_is_spelt_as_pandas_spells_it(tmp_path):
    table = pd.DataFrame(
        {
            "double": [np.nan, -np.inf, 0.1],
            "single": np.array([0.1, np.inf, 3], np.float32),
            "flag": [True, False, True],
            "count": pd.array([1, None, -3], "Int64"),
            "when": pd.to_datetime(["2024-01-02 03:04:05", None, "2024-01-03 00:00:01"]),
            "note": ["a", None, "b c"],
        }
    )
    saving.write_table(table, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == table.to_csv(index=False)
