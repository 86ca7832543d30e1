"""The page that shows a recording or a live board. The standard library and NumPy alone."""
