"""Failures that the user can mend. Each message names the place, the cause and the remedy."""


class EdgepinnError(Exception):
    """The base of every error that the command line prints without a traceback."""


class ModelError(EdgepinnError):
    """A model's text, or a value given for one of its names, is wrong."""


class DataError(EdgepinnError):
    """A log or a point file cannot be read without guessing."""


class FitError(EdgepinnError):
    """The equation could not be fitted to the data."""


class QuantizeError(EdgepinnError):
    """No quantized network meets the request."""


class RunError(EdgepinnError):
    """A run folder is missing, damaged, of a later format, or not a run."""


class CompileError(EdgepinnError):
    """A network cannot be turned into hardware, or an overlay cannot be built."""


class ToolError(EdgepinnError):
    """A simulator or a synthesis program is missing, or failed."""


class BoardError(EdgepinnError):
    """An overlay is the wrong one, or it or a sensor does not answer."""


class CalibrationError(EdgepinnError):
    """The cameras' views or clocks cannot be brought into agreement."""


class ControlError(EdgepinnError):
    """A control problem cannot be posed, a plan cannot be made, or a controller had to stop."""


class SweepError(EdgepinnError):
    """A sweep cannot be set up or go on, or some of its jobs failed."""
