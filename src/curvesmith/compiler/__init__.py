"""Tracing, scheduling and register allocation, for any machine description."""
