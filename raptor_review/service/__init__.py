"""Running the whole service on one machine: `raptor serve`, and the demo."""
