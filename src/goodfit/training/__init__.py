"""Training logs and callbacks. Nothing here imports scikit-learn."""
