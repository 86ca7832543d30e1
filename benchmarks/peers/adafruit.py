"""Adafruit's MLX90640 conversion, with no bus beneath it."""

import sys
from importlib import import_module
from unittest import mock

import numpy as np

from benchmarks.results import ROOT


class Adafruit:
    def __init__(self, eeprom):
        buses = dict.fromkeys(("adafruit_bus_device", "adafruit_bus_device.i2c_device", "busio"), mock.Mock())
        with (
            mock.patch.dict(sys.modules, buses),
            mock.patch("sys.path", [str(ROOT / "build/peers/adafruit"), *sys.path]),
        ):
            library = import_module("adafruit_mlx90640")
        library.eeData[:] = eeprom.tolist()
        with mock.patch.object(library.MLX90640, "_I2CReadWords"):
            self._sensor = library.MLX90640(None)
        self._celsius = [0.0] * 768

    def convert(self, frame, emissivity):
        """What its `getFrame` does with a subpage once that is read: 832 words, the control word and the number."""
        self._sensor._CalculateTo(frame, emissivity, self._sensor._GetTa(frame) - 8, self._celsius)

    @property
    def kelvin(self):
        return np.reshape(self._celsius, (24, 32)) + 273.15
