"""Estimation and model-predictive control. NumPy alone, so that it runs on the board."""
