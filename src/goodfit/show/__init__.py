"""Renders a page for the terminal, HTML and matplotlib. It knows no result type."""
