"""Remedies, the verdict and the report."""
