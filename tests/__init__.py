"""A regular package, so that workers never import another one called `tests`."""
