"""The wide engine: a full-width GF(2^m) datapath under statically scheduled microcode."""
