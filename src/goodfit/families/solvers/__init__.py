"""The numerical methods that the paths of several kinds share."""
