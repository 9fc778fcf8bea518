"""The scenarios and studies that ship with Edgelark."""

import ast
import re
from pathlib import Path

import edgelark.scenarios

FOLDER = Path(edgelark.scenarios.__file__).resolve().parent
SCHEMA = FOLDER / "scenario.schema.json"


def bundled() -> dict[str, Path]:
    """Return each by name. A Python file counts if it defines `scenario`."""
    scripts = [p for p in FOLDER.glob("*.py") if "\nscenario = " in p.read_text(encoding="utf-8")]
    paths = sorted([*FOLDER.glob("*.yaml"), *scripts])
    return {path.stem.replace("_", "-"): path for path in paths}


def described(path: Path) -> tuple[str, str]:
    """Return a bundled file's kind, and the first line of its opening comment."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".py":
        return "script", (ast.get_docstring(ast.parse(text)) or "").partition("\n")[0]
    kind = "study" if re.search(r"^(scenario|parts):", text, re.MULTILINE) else "scenario"
    return kind, text.partition("\n")[0].removeprefix("# ")
