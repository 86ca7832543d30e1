from .fields.options import VideoOptions
from .fields.reading import read_fields
from .logs import read_measurements
from .measurements import Cloud, ColumnReading, Image, Measurements, Record, Series, Stack
from .points import Points, read_points
from .saving import write_table
from .sources import Source

__all__ = [
    "Cloud",
    "ColumnReading",
    "Image",
    "Measurements",
    "Points",
    "Record",
    "Series",
    "Source",
    "Stack",
    "VideoOptions",
    "read_fields",
    "read_measurements",
    "read_points",
    "write_table",
]
