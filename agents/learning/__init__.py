"""Environments, policies and learners."""
