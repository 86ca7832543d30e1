"""Raw words to physical values, and the recording format. NumPy alone, so that it runs on the board."""
