"""Reads run folders: metrics, statistics, figures and reports."""
