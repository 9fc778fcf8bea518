"""The terms of the cost that each task has a value of its own for."""
