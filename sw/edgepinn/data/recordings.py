"""A recording's IMU as a log."""

from pathlib import Path

from edgepinn.data.table import Column, Table
from edgepinn.sensors.export import swing_columns
from edgepinn.sensors.recording import Recording


def read_swing(path: Path, label: str) -> Table:
    recording = Recording(path)
    swing, columns = swing_columns(recording)
    notes = (f"It {swing.line()}.", *swing.warnings, *recording.warnings)
    return Table(
        label,
        tuple(
            Column(n, title, values, original=values) for n, (title, values) in enumerate(columns.items(), 1)
        ),
        preamble="simulated" * recording.setup.simulated,
        notes=tuple(f"{label}: {note}" for note in notes),
    )
