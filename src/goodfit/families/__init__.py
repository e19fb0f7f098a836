"""What is known of each kind of model: its axes, which way is simpler, and its fast paths."""
