"""One file per kind of model: its axes, which way is simpler, and its fast path."""
