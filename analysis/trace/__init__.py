"""Queries on a stored trace: events, state, explanations, comparisons and timelines."""
