"""Engines propose a value, and perhaps a box, for each field."""
