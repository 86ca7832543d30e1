"""Estimating a state and planning commands, over any back end. NumPy alone, so that it runs on the board."""
