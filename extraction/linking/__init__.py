"""Which answer on the form belongs to which field of a schema, and what it says. Shared by `compact` and grounding."""
