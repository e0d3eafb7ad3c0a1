"""What a user receives: Verilog and the files around it."""
