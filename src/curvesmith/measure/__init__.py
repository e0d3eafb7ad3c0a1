"""Area, timing and power of the emitted Verilog."""
