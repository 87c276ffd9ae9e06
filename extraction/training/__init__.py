"""Training, for each engine that can be trained."""
