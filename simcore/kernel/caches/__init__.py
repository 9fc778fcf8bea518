"""Servers' caches of services."""
