"""Curves, search, bias and variance, forecast and capacity: reductions over the engine."""
