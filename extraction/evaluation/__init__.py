"""How well a system reads and points. The web app uses `outcomes` and `figures`, so they import no model."""
