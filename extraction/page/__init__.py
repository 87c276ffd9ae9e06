"""The words, marks and questions on a page: worked out once, for the engines and for grounding."""
