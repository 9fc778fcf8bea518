"""Recorders, which turn what the models announce into tables and run folders."""
