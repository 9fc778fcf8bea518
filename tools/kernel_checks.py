"""Takes from the C that mypyc writes the tests that cannot fail, and marks those that rarely do.

Where a pattern does not match, as it may not with another mypyc, the C stays right but slower.
"""

import re

_UNSET_NUMBER = re.compile(
    r"if \(unlikely\((\w+) == (-113(?:\.0)?|239)\) && .*bitmap.*\n"
    r" +PyErr_SetString\(PyExc_AttributeError.*\n +\}\n +(\w+) = \1 == \2;"
)
_UNSET_OTHER = re.compile(r"if \(unlikely\(.*\)\) \{(?=\n +CPy_AttributeError\()")
_MARKED_AS_SET = re.compile(r"if \(unlikely\(.*\)\) \{\n.*\)cpy_r_\w+\)->bitmap\d* \|= \d+;\n +\}")
_NONE_MARKED = re.compile(r"(self->bitmap\d*) = 0;")
_FLOAT_BY_WAY_OF_INT = re.compile(
    r"CPyTagged_FromInt64\((\w+)\)(;(?:\n.*){1,8}?\n +(\w+) = \1 << 1;\n +(\w+) = \3;\n"
    r"CPyL\d+: ;\n +(\w+)) = CPyFloat_FromTagged\(\4\);\n +CPyTagged_DECREF\(\4\);"
    r"(\n +\w+) = \5 == -113\.0;"
)
_INDEX_IN_RANGE = re.compile(r"(?m)^( +(\w+) = \(uint64_t\)\w+ < \(uint64_t\)\w+;\n +if )\(\2\)")
_RARELY_CALLED = (
    *("CPy_AddTraceback", "CPy_TypeErrorTraceback", "CPy_TypeError", "CPy_DecRef", "CPy_XDecRef"),
    *("PyErr_Occurred", "PyErr_SetString", "PyErr_SetNone", "_Py_Dealloc"),
)


def without_needless_checks(module: str) -> str:
    """Leave out the test, at each read of an attribute, that it has been set.

    mypyc makes it for every class that can be copied. But `__init__` sets every attribute, as the
    plain kernel's tests show, and a pickle is loaded only by the kernel that wrote it. Also let
    `float` convert an `i64` directly, where mypyc would first make it an `int` of any size.
    """
    module = _UNSET_OTHER.sub("if (0) {", _UNSET_NUMBER.sub(r"\3 = 0;", module))
    module = _NONE_MARKED.sub(r"\1 = ~0u;", _MARKED_AS_SET.sub("", module))
    return _FLOAT_BY_WAY_OF_INT.sub(r"0\2 = (double)\1;\6 = 0;", module)


def with_errors_apart(code: str) -> str:
    """Have GCC and Clang move the handling of errors away from the code that runs."""
    rare = "".join(f"__typeof__({name}) {name} __attribute__((cold));\n" for name in _RARELY_CALLED)
    return rare + _INDEX_IN_RANGE.sub(r"\1(likely(\2))", code)
