"""A document in, grounded fields out. Plain Python: nothing here imports Django."""
