"""Gives each run a fresh copy of the code that its user wrote."""
