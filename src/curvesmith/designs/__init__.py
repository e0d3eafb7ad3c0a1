"""Typed settings, and the assembly of programs and an engine into a core."""
