"""Checks what an agent answers, and turns it into routes."""
