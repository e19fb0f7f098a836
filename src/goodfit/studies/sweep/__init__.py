"""`sweep`: the error along one axis."""
