"""`bias_variance`: the parts of the error, on a table or in a simulation."""
