"""A remedy for CPython's attribute caches, which hold one class for each line of code."""

from types import FunctionType


def give_own_methods(cls: type) -> None:
    """Give a class copies of the methods that it inherits.

    Processors and uplinks take turns in the same `Queue` methods, which would otherwise
    evict each other's cached look-ups on every call. It saves about a tenth of a run.
    """
    for base in cls.__mro__[1:-1]:
        for name, method in vars(base).items():
            inherited = isinstance(method, FunctionType) and getattr(cls, name) is method
            if inherited and not method.__closure__:
                code = method.__code__.replace()
                setattr(
                    cls, name, FunctionType(code, method.__globals__, name, method.__defaults__)
                )
