"""A Gaussian process for linear equations: the solution of the equation under a white disturbance."""
