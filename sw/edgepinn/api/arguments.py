"""What the public functions take."""

import os

Place = str | os.PathLike[str]
Value = float | str
"""A number in SI, or text with a unit, such as "30cm"."""
