"""Reads study folders, and makes their tables, figures and report."""
