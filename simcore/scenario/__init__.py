"""The scenario schema and its checks."""
