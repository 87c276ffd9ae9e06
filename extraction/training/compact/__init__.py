"""Builds the default engine's weights, and adapts them from corrections."""
