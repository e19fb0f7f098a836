"""A diagnosis as a page. Nothing here can fit a model."""
