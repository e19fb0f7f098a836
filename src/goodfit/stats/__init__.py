"""Intervals, comparisons, selection and extrapolation: arrays in, numbers out."""
