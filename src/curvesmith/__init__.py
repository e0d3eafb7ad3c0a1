"""A generator of elliptic-curve cryptography coprocessors."""
