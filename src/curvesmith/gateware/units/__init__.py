"""Arithmetic units and storage."""
