"""Arithmetic modulo any odd number loaded at run time, on a serial or a tiled datapath."""
