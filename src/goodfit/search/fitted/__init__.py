"""The search for remedies that need no refit."""
