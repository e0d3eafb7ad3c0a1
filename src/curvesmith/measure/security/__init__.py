"""Simulated side-channel and fault assessments of the emitted Verilog."""
