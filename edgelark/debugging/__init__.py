"""Repeats a run: up to a breakpoint, or with one task placed otherwise."""
