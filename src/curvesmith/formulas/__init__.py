"""Group-law formulae, each written once over any field type."""
