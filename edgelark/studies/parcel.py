"""A scenario with its files: what a study sends to a worker, and what names a result."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle

from edgelark.loading import prepare
from edgelark.simcore.errors import InputError, RunError
from edgelark.simcore.scenario.plugins import Plugin, blame
from edgelark.simcore.scenario.schema import Scenario
from edgelark.studies.sources import Sources, engine_digest, file_digest

# cloudpickle gives each class that it copies a random name, which says nothing of its code.
_RANDOM_NAME = re.compile(rb"\x8c\x20[0-9a-f]{32}")
_unpacked: dict[str, Any] = {
    "code": {},
    "roots": [],
}  # what this worker has imported, and from where
_written: set[Path] = set()


class Parcel:
    def __init__(self, scenario: Scenario, extra: Any = None) -> None:
        """`extra` is plain data that belongs to the job too, such as a learner's options."""
        data = _portable(scenario.plain(resolved=False)), extra
        data[0].pop("seed", None)
        sources = Sources(data)
        try:
            self.payload: bytes = cloudpickle.dumps(data)
            self.files = {path: file_digest(path) for path in sorted(sources.files)}
            self.mentioned = {path: file_digest(path) for path in sorted(sources.mentioned)}
        except Exception as error:
            raise InputError(f"The scenario cannot be sent to a worker: {blame(error)}") from error
        self.shipped = self.mentioned | self.files
        self.roots = sorted(sources.roots)
        self.engine = engine_digest()
        # Files count by their content, so that a study goes on after its folder has moved.
        content = _mapped(data, self._by_content)
        installed = sorted(map(file_digest, sources.installed))
        described = [self.engine, content, sorted(self.files.values()), installed]
        self.key = hashlib.sha256(json.dumps(described, default=_code).encode()).hexdigest()[:24]

    def _by_content(self, text: str) -> str:
        source, name = _split(text)
        if not Path(source).is_absolute():
            return text
        inside = [digest for path, digest in self.files.items() if path.is_relative_to(source)]
        return "".join(inside) + name if inside else text

    def unpack(self, contents: Sequence[bytes] | None) -> tuple[Scenario, Any]:
        """On a worker: return the scenario, from the files' contents or else from the files."""
        if self.engine != engine_digest():
            raise RunError("The worker's Edgelark differs from the study's. Install the same one.")
        if contents is None:
            for path, digest in self.files.items():
                if not path.is_file() or file_digest(path) != digest:
                    raise RunError(f"{path} has changed since the study began. Run it again.")
        if _unpacked.get("key") != (key := (self.key, *self.shipped.items())):
            home = None if contents is None else self._write(contents)
            _watch_writing()
            self._prepare_imports(home)
            data, extra = cloudpickle.loads(self.payload)
            if home:
                data, extra = _mapped([data, extra], lambda text: self._moved(text, home))
            _unpacked.update(key=key, home=home, found=(prepare(data).checked(to_run=False), extra))
        found: tuple[Scenario, Any] = _unpacked["found"]
        return found

    def _write(self, contents: Sequence[bytes]) -> Path:
        home = Path(_scratch().name, hashlib.sha256(repr(self.shipped).encode()).hexdigest()[:16])
        for path, content in zip(self.shipped, contents, strict=True):
            if not (copy := _under(home, path)).exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content)
        return home

    def _moved(self, text: str, home: Path) -> str:
        source, name = _split(text)
        ours = Path(source).is_absolute() and any(p.is_relative_to(source) for p in self.shipped)
        return f"{_under(home, Path(source))}{name}" if ours else text

    def _prepare_imports(self, home: Path | None) -> None:
        """A worker outlives a study, so it must forget the modules of another version."""
        code = {_under(home, path): digest for path, digest in self.shipped.items()}
        if code == _unpacked["code"]:
            return
        stale = {str(path) for path in _unpacked["code"]}
        for name, module in list(sys.modules.items()):
            if getattr(module, "__dict__", {}).get("__file__") in stale:
                del sys.modules[name]
        roots = [str(_under(home, root)) for root in self.roots]
        sys.path[:] = roots + [entry for entry in sys.path if entry not in _unpacked["roots"]]
        sys.dont_write_bytecode = True  # a cached file is trusted on its size and whole second
        _unpacked.update(code=code, roots=roots)

    def inputs(self) -> list[str]:
        """On a worker: return the digests of the mentioned files that it has never written to."""
        copies = (_under(_unpacked["home"], path) for path in self.mentioned)
        return [file_digest(path) for path in copies if path.is_file() and path not in _written]

    def restore_paths(self, message: str) -> str:
        """Name the user's files in a worker's message, in place of its copies."""
        return re.sub(re.escape(_scratch().name) + r"[/\\][0-9a-f]{16}", "", message)


@cache
def _watch_writing() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        opened = event == "open" and isinstance(arguments[0], str | Path)
        if opened and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            _written.add(Path(arguments[0]).resolve())

    sys.addaudithook(note)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="edgelark-")


def _under(home: Path | None, path: Path) -> Path:
    return home / path.relative_to(path.anchor) if home else path


def _split(text: str) -> tuple[str, str]:
    source, colon, name = text.rpartition(":")
    return (source, colon + name) if source.endswith(".py") else (text, "")


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _mapped(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _portable(value: Any) -> Any:
    """Name each object that a user's file makes by its place there. Others go as they are."""
    if isinstance(value, list):
        return [_portable(item) for item in value]
    if not isinstance(value, dict):
        return value
    data = {key: _portable(item) for key, item in value.items()}
    plugin = data.get("model")
    if isinstance(plugin, Plugin) and plugin.value.__module__.startswith("_edgelark_"):
        return plugin.plain() | {key: item for key, item in data.items() if key != "model"}
    return data


def _code(value: object) -> str:
    return hashlib.sha256(_RANDOM_NAME.sub(b"", cloudpickle.dumps(value))).hexdigest()
