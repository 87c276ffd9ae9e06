"""What a site chooses: its settings, its schema and its model."""
