"""Invented, labelled referrals: layouts and wording composed at random, filled in, then scanned badly."""
