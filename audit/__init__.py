"""The append-only, hash-chained log of who did what. It knows nothing of referrals."""
