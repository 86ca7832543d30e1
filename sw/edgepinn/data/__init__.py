"""Logs and videos to `Measurements` in SI, and the point files of `predict` and `infer`.

The names in __init__.pyi load on first use, since the readers need pandas and SymPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
