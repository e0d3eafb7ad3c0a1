"""Control flow around the formulae: ladders, inversion and protocols."""
