"""Makes the C that mypyc writes for each module stand alone, so that it is compiled on its own.

mypyc gives a file for each module, and two headers that declare everything. As they are, any edit
changes what every file compiles to, and no call between modules is inlined. A unit instead holds
its module, copies of the short functions that it calls, and only the declarations that it uses.
Its text then changes only when its machine code must.
"""

import re
from collections.abc import Iterable

from kernel_checks import with_errors_apart

SHORT_LINES = 150  # of C, which is about six lines of Python

_WORD = re.compile(r"\w+")
_FUNCTION = re.compile(r"(?m)^(?!static)\w[\w *]*?\b(CPy\w+)\([^;{]*\)\s\{\n(?:.*\n)*?\}\n")
# What only its own file knows: statics, macros, and functions that it declares itself.
_PRIVATE = re.compile(
    r"(?m)^static\b[^;({=]*?(\w+)\s*[(\[=;]|^#\s*define (\w+)|^\w[\w *]*?(\w+)\([^;{]*\);"
)
_DECLARATION = re.compile(
    r"(?m)^extern [\w *]*?\b(CPy\w+)[(;].*\n"
    r"|^typedef struct \{\n(?: .*\n)*\} (\w+);\n\n"
    r"|^#ifndef MYPYC_DECLARED_.*\n.*\ntypedef struct .*\n(?: .*\n)*\} (\w+);\n#endif\n\n"
)
_NEVER_INLINED = re.compile(
    r"^CPyPy_|^CPy(?!Def).*(?:Error|Traceback|Import)"
)  # wrappers, and what is rare
_CALL = re.compile(r"\b(CPy\w+)\(")
_INCLUDE = re.compile(r'(?m)^#include "__native.*\n')
_LITERAL = re.compile(r"CPyStatics\[(\d+)\]")
# A module's start, and the thin wrappers through which Python reaches it, are half of all the C.
_NOT_WORTH_OPTIMISING = re.compile(
    r"(?m)^(?=\w.*(?:_top_level__|\bCPyExec_\w+|\bCPyInit\w*_\w+|\bCPyPy_\w+)\(.*[){]$"
    r"|static .*\n\w+_(?:set_\w+|vectorcall|new)\(.*\)$)"
)


def short_functions(files: Iterable[str]) -> dict[str, str]:
    """Return by name the functions that another file could inline."""
    found = {}
    for text in files:
        private = {name for names in _PRIVATE.findall(text) for name in names}
        for match in _FUNCTION.finditer(text):
            if match[0].count("\n") <= SHORT_LINES and private.isdisjoint(_WORD.findall(match[0])):
                found[match[1]] = match[0]
    return {name: text for name, text in found.items() if not _NEVER_INLINED.search(name)}


class Header:
    def __init__(self, text: str) -> None:
        text = _LITERAL.sub("CPyStatics[]", _INCLUDE.sub("", text))
        self.pieces: list[tuple[str | None, str]] = []  # a name and its declaration, in order
        end = 0
        for match in _DECLARATION.finditer(text):
            name = match[1] or match[2] or match[3]
            self.pieces += [(None, text[end : match.start()]), (name, match[0])]
            end = match.end()
        self.pieces.append((None, text[end:]))

    def declaring(self, code: str) -> str:
        """Return the header without the declarations that some code has no use for."""
        used, kept = set(_WORD.findall(code)), []
        for name, text in reversed(self.pieces):  # each uses only those above it
            if name is None or name in used:
                kept.append(text)
                used.update(_WORD.findall(text))
        return "".join(reversed(kept))


def unit(name: str, module: str, header: Header, short: dict[str, str]) -> tuple[str, str]:
    """Return a module's unit, and the table of its literals for the library's main file.

    mypyc numbers the literals of all modules together, so that a new one would change every file.
    """
    code = _with_copies(_INCLUDE.sub("", module), short)
    if short:  # only then is the compiler one that knows these attributes
        code = _NOT_WORTH_OPTIMISING.sub('__attribute__((optimize("O0"))) ', code)
        code = with_errors_apart(code)
    table, places = f"{name}_literals", dict[str, int]()
    code = _LITERAL.sub(
        lambda match: f"CPyStatics[{table}[{places.setdefault(match[1], len(places))}]]", code
    )
    text = f"{header.declaring(code)}extern const int {table}[];\n{code}"
    return text, f"const int {table}[] = {{{', '.join([*places, '0'])}}};\n"


def _with_copies(module: str, short: dict[str, str]) -> str:
    """Add the short functions of other files that a module calls, directly or through those."""
    own = {match[1] for match in _FUNCTION.finditer(module)}
    called: set[str] = set()
    bodies = [module]
    while bodies:
        new = (short.keys() & _WORD.findall(bodies.pop())) - called - own
        called |= new
        bodies += [short[name] for name in new]
    copies = [f"static inline {short[name]}" for name in sorted(called)]
    heads = [copy.partition("{")[0] + ";\n" for copy in copies]
    module = _FUNCTION.sub(lambda match: "inline " * (match[1] in short) + match[0], module)
    code = "".join([*heads, *copies, module])
    return _CALL.sub(lambda call: f"{call[1]}_copy(" if call[1] in called else call[0], code)
