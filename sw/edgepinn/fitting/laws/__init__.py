"""Learned laws: small networks whose output weights are unknowns of the fit. docs/learned.md gives the method."""
