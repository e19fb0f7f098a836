"""Early stopping inside each framework. Each module imports its own framework, and no other."""
