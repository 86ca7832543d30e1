"""How large a model may be. Anything larger is refused before it can take long."""

TEXT_BYTES = 100_000
"""A model with all that it includes."""
INCLUDE_DEPTH = 8
INCLUDE_COUNT = 32
NESTING = 50
"""Levels of operators, brackets and calls, with named sub-expressions written out."""
FUNCTION_NESTING = 6
"""Functions and fractional powers inside each other: SymPy's time grows exponentially with these."""
EXPRESSION_SIZE = 2_000
"""Names, numbers and operators in one expression, with named sub-expressions written out."""
MODEL_SIZE = 20_000
"""The same, summed over all of a model's expressions."""
SOLVED_SIZE = 2_000_000
"""The same, once the equations are solved for their highest derivatives."""
DIFFERENTIATED_SIZE = 200
"""The same, for an expression that the chain rule is applied to."""
DERIVATIVE_ORDER = 6
EXPONENT = 100
VARIABLES = 4
FIELDS = 100
UNKNOWNS = 200
LAW_ARGUMENTS = 12
REGIONS = 64
"""Holes count too."""
CORNERS = 200
UNIT_CHARACTERS = 100
