"""Builders, checks and random scenarios that the tests share."""
