"""Extraction in the background: job rows, leases and retries."""
