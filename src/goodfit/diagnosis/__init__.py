"""From a model and its rows to a verdict, and the report that holds it."""
