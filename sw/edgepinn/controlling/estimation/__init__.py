"""From noisy, late or missing samples to the present state, a forecast with a band, and an alarm."""

from edgepinn.controlling.estimation.estimator import Estimate, Estimator, Forecast
from edgepinn.controlling.estimation.sensing import (
    SENSING_FILE,
    Channels,
    Sensing,
    Sensor,
    load_sensing,
    save_sensing,
)

__all__ = [
    "SENSING_FILE",
    "Channels",
    "Estimate",
    "Estimator",
    "Forecast",
    "Sensing",
    "Sensor",
    "load_sensing",
    "save_sensing",
]
