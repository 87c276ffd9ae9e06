"""Grounding tests each proposal against the page, and says which a person must see."""
