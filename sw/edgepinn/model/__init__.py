"""Newton text to a checked `Model`.

The names in __init__.pyi load on first use, so that reading a unit needs neither SymPy nor Lark.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
