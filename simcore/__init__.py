"""The model: scenario schema, event kernel, hooks and recording."""

VERSION = "0.1.0"
