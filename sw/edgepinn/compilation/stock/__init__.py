"""The route through FINN's own builder: its matrix-vector layers, and our tables in HLS."""
