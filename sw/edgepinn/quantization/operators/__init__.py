"""From a time-dependent PDE to an operator: a trunk of position, and a branch that steps its coefficients."""
