"""Scenarios whose answers are known. docs/reference/validation.md says how they are judged."""
