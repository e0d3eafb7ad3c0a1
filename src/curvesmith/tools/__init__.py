"""The one place that runs outside programs, and their cache."""
