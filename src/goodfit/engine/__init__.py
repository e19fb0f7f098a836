"""Schedules and runs fits. The only place that fits models in bulk or starts workers."""
