"""Bundled scenarios and studies."""
