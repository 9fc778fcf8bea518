"""Edgelark: a discrete-event simulator for wireless edge computing."""
