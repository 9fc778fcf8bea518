"""Writes run folders, and the copies of inputs that run and study folders keep."""
