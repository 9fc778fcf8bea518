"""Changing a scenario's plain data by dotted key, and anchoring its paths."""

from collections.abc import Mapping
from functools import lru_cache
from os.path import isfile
from pathlib import Path
from typing import Any

from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.inputs.files import absolute
from edgelark.simcore.inputs.held import file_of, is_held
from edgelark.simcore.scenario.plugins import SCALARS, Plugin, bare
from edgelark.simcore.scenario.spec import Spec
from edgelark.simcore.scenario.values import ARITY

_bare = lru_cache(1024)(bare)


def anchored(value: Any, base: Path, key: str = "") -> Any:
    """Return a copy in which every path is absolute, counted from `base`.

    A table or a graph that stands for a file becomes one.
    """
    if (kind := type(value)) is str:  # most of a large scenario, and seldom a path
        if ".py:" not in value and _bare(key) not in ("file", "agent"):
            return value
    elif kind in SCALARS:
        return value
    elif kind is not dict and kind is not list and isinstance(value, Spec):
        value = value.plain(resolved=False)
    key = _bare(key)
    if kind is dict or (kind is not list and isinstance(value, Mapping)):
        if key == "agent":
            return {
                k: anchored(v, base, key if bare(k) == "model" else k) for k, v in value.items()
            }
        return {k: anchored(v, base, k) for k, v in value.items()}
    if isinstance(value, (list, tuple)):
        return [anchored(item, base) for item in value]
    if not isinstance(value, str | Path):
        return str(file_of(value)) if key == "file" and is_held(value) else value
    source, _, name = str(value).rpartition(":")
    if source.endswith(".py") and name.replace(".", "_").isidentifier():
        return f"{absolute(source, base)}:{name}"
    if key == "file" or (key == "agent" and isfile(absolute(value, base) / "policy.json")):
        return str(absolute(value, base))
    return value


def bare_path(dotted_key: str) -> str:
    """Return one spelling for all dotted keys that differ only in letter case and spaces."""
    return ".".join(map(bare, dotted_key.split(".")))


def override(data: dict[str, Any], dotted_key: str, value: Any) -> None:
    """Set `a.b.c` in plain data. A flow is reached by name or index, or directly if alone.

    None removes a group of devices or stations.
    """
    steps = [step.strip() for step in dotted_key.split(".")]
    node: Any = data
    for depth, step in enumerate(steps):
        parent = steps[depth - 1].lower() if depth else ""
        node, slot = _find(node, step, parent, ".".join(steps[:depth]))
        if node is None:  # the name of a lone flow, which is not in a list
            node = slot
            if depth == len(steps) - 1:
                raise InputError("names a whole flow. Set its keys, or set tasks.")
            continue
        last = depth == len(steps) - 1
        is_group = depth == 1 and parent in ("devices", "stations") and isinstance(node, dict)
        if is_group and slot not in node and (value is None or not last):
            raise InputError(f'names no group "{step}". {nearest(step, node)}')
        if is_group and last and value is None:
            del node[slot]
            return
        if last:
            if isinstance(node, dict) and str(slot).lower() in ARITY:
                node.clear()  # one distribution replaces another
            node[slot] = value
            return
        child = node[slot] if isinstance(node, list) else node.get(slot)
        if not isinstance(child, dict | list):
            child = node[slot] = _expanded(child, step, steps[depth + 1])
        node = child


def _find(node: Any, step: str, parent: str, path: str) -> tuple[Any, Any]:
    """Return the container and slot that a step means."""
    if isinstance(node, dict):
        if parent == "tasks" and step not in node and step in ("0", node.get("name", "default")):
            return None, node
        same = [key for key in node if bare(key) == step.lower()]
        return node, step if step in node or not same else same[0]
    names = [item.get("name", "default") if isinstance(item, dict) else None for item in node]
    if step.isdecimal() and int(step) < len(node):
        return node, int(step)
    if parent == "tasks" and step in names:
        return node, names.index(step)
    if parent == "tasks" and len(node) == 1:
        return _find(node[0], step, "", path)
    choices = [str(name if parent == "tasks" else index) for index, name in enumerate(names)]
    raise InputError(f'finds no "{step}" in the list {path}. {nearest(step, choices)}')


def _expanded(shorthand: Any, key: str, next_step: str) -> dict[str, Any]:
    """Turn `fading: rayleigh` or `queue: edf` into the mapping that it stands for."""
    if shorthand is None or next_step.lower() in ARITY:
        return {}
    if isinstance(shorthand, Plugin):
        return shorthand.expanded()
    return {"order" if key.lower() == "queue" else "model": shorthand}


class Settings(dict[str, Any]):
    """Overrides that came from the command line, so that errors name its options."""


def origin_of(overrides: Mapping[str, Any], key: str) -> str:
    return f"--set {key}" if isinstance(overrides, Settings) else f'overrides["{key}"]'
