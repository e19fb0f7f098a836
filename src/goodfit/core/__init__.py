"""Validated data, frozen splits, losses, and the small types that every result shares."""
