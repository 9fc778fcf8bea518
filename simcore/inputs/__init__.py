"""Readers for what users write and bring: quantities, YAML, tables, weather, graphs."""
