"""The deployment file and the integer reference. NumPy alone, so that it runs on the board."""

from edgepinn.runtime.deployment import Deployment
from edgepinn.runtime.files import FILES, load_deployment, save_deployment
from edgepinn.runtime.network import IntegerNetwork, Layer
from edgepinn.runtime.ports import InputPort, OutputPort
from edgepinn.runtime.tables import SineTable, Table, TanhTable
from edgepinn.runtime.trunk import Trunk

__all__ = [
    "FILES",
    "Deployment",
    "InputPort",
    "IntegerNetwork",
    "Layer",
    "OutputPort",
    "SineTable",
    "Table",
    "TanhTable",
    "Trunk",
    "load_deployment",
    "save_deployment",
]
