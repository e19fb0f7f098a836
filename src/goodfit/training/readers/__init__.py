"""One small reader per kind of log. Each turns its input into rows of named numbers."""
