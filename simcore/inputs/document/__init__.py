"""Scenario and study files: read as YAML 1.2 or JSON, and written as YAML."""

from edgelark.simcore.inputs.document.reading import parse_value, read_document
from edgelark.simcore.inputs.document.writing import dump_yaml

__all__ = ["dump_yaml", "parse_value", "read_document"]
