"""Rows into rising time, with a new record wherever the clock starts again."""

import itertools

import numpy as np

from edgepinn.arrays import Floats, Ints
from edgepinn.data.table import Table, count
from edgepinn.errors import DataError

_WINDOW = 3
_MOST_RECORDS = 1000
_ROWS_A_STRAY = 20
_FAR = 1000  # in spans of the log; a last reading may well be taken the next day


def order_rows(table: Table, times: Floats, columns: list[Floats], notes: list[str]) -> list[Ints]:
    """For each record, the rows that have a time, in order."""
    rows = np.flatnonzero(np.isfinite(times))
    if len(strays := _strays(times[rows])):
        notes.append(
            f"{table.place(rows[strays[0]])}: left out {count(len(strays), 'row')} with a time far from all others."
        )
        rows = np.delete(rows, strays)
    steps = np.diff(times[rows])
    falls = np.count_nonzero(steps < 0)
    if not falls:
        return [rows]
    if falls > 4 * np.count_nonzero(steps > 0):
        rows = rows[::-1]
        notes.append(f"{table.label}: the rows run backwards in time, and were reversed.")
    starts = _restarts(times[rows], [column[rows] for column in columns])
    if len(starts) >= _MOST_RECORDS:
        raise DataError(
            f"{table.place(rows[starts[0]])}: the clock starts again here, and over {_MOST_RECORDS} times in "
            "all. Choose a time column that does not wrap, or give --rate HZ."
        )
    if starts:
        notes.append(
            f"{table.place(rows[starts[0]])}: the clock starts again, so the log is read as "
            f"{len(starts) + 1} records."
        )
    return [_sorted(table, piece, times, columns, notes) for piece in np.split(rows, starts)]


def _strays(times: Floats) -> Ints:
    """Lone stamps outside the log, as a lost decimal point or a clock that is not yet set gives them."""
    if len(times) < _ROWS_A_STRAY:
        return np.empty(0, np.int64)
    falls = np.flatnonzero(times[1:] < times[:-1])
    misplaced = np.union1d(falls, falls + 1) if len(falls) * _ROWS_A_STRAY <= len(times) else falls[:0]
    inner = misplaced[(misplaced > 0) & (misplaced < len(times) - 1)]
    suspects = np.r_[0, inner[times[inner + 1] >= times[inner - 1]], len(times) - 1]
    rest = np.delete(times, suspects)
    low, high = rest.min(), rest.max()
    beyond = np.maximum(low - times[suspects], times[suspects] - high)
    return suspects[(high > low) & (beyond > (high - low) * np.where(np.isin(suspects, misplaced), 1, _FAR))]


def _restarts(times: Floats, columns: list[Floats]) -> list[int]:
    """Where a rising stretch gives way to another that is neither a copy of it nor its missing start."""
    falls = np.flatnonzero(np.diff(times) < 0) + 1
    if len(falls) > len(times) // 5:
        return []
    edges = [0, *falls.tolist(), len(times)]
    starts = []
    for begin, fall, end in zip(edges, edges[1:], edges[2:], strict=False):
        if min(fall - begin, end - fall) < _WINDOW or times[fall - _WINDOW] < times[fall + _WINDOW - 1]:
            continue
        step = (times[fall - 1] - times[begin]) / (fall - 1 - begin)
        if 0 < times[begin] - times[end - 1] < 2 * step:
            continue
        again = fall + np.flatnonzero(times[fall:end] <= times[fall - 1])
        before = begin + np.searchsorted(times[begin:fall], times[again])
        if not all(
            np.array_equal(c[again], c[before], equal_nan=True) for c in itertools.chain([times], columns)
        ):
            starts.append(fall)
    return starts


def _sorted(table: Table, rows: Ints, times: Floats, columns: list[Floats], notes: list[str]) -> Ints:
    falls = np.flatnonzero(np.diff(times[rows]) < 0)
    if not len(falls):
        return rows
    place = table.place(rows[falls[0] + 1])
    rows = rows[np.argsort(times[rows], kind="stable")]
    differ = np.logical_or.reduce([np.abs(np.diff(column[rows])) > 0 for column in columns])
    if np.count_nonzero(differ & (np.diff(times[rows]) == 0)) > max(1, len(rows) // 10):
        raise DataError(
            f"{place}: time goes backwards, and the same times recur with other values, as if several runs "
            "were mixed. Save each run in a file of its own, or sort the rows by run and then by time."
        )
    notes.append(f"{place}: time goes backwards, so the rows were sorted.")
    return rows
