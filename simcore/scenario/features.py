"""The features that a scenario uses, by name.

A key that differs from its default is a feature, named with the key above it: `battery.leakage`.
So is a word that is chosen for one: `radio.sharing=aloha`. A spec that sets `feature` is that one
feature, whatever its own keys say.
"""

from collections.abc import Iterator

from edgelark.simcore.errors import Key
from edgelark.simcore.scenario.spec import Spec, fields_of, specs_in


def features(spec: Spec, owner: str = "scenario", key: Key = ()) -> Iterator[tuple[str, Key]]:
    """Yield each feature with the key that uses it. `owner` is the key that holds `spec`."""
    if spec.feature:
        yield spec.feature, key
        return
    for name, field in fields_of(type(spec)).items():
        value, at = getattr(spec, name), (*key, name)
        if name == "model" or (field.choosing and isinstance(value, str) and spec.changed(name)):
            yield f"{owner}.{name}={value}", at
        elif spec.changed(name):
            yield f"{owner}.{name}", at
            if field.choosing and field.choosing.feature:
                yield field.choosing.feature, at
                continue
            for inner, where in specs_in(value, at):
                yield from features(inner, name, where)
