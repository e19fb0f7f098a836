"""Traps in a table that fake a good fit, one check per file."""
