"""Tasks that are graphs: the parts that they become, and how far their subtasks have come."""
