"""Reference arithmetic on plain integers. It knows no hardware."""
