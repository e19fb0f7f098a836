"""Held-out predictions in; errors, gains and findings out. Nothing here fits a user's model."""
