"""A cell of 5G New Radio, slot by slot."""
