"""From a fitted equation to a quantized network: training, Brevitas layers, the tables and QONNX.

The names in __init__.pyi load on first use, so that the options and the back ends need no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
