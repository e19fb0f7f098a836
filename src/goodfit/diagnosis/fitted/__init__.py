"""The diagnosis of a fitted model or of bare predictions."""
