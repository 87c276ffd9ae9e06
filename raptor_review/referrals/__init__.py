"""The record, and the workflow: the only code that changes it."""
