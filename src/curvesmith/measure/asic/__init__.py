"""Standard-cell figures: area, timing and power from a Liberty library."""
