"""The register map, the word port and the buses."""
