"""Keeps the garbage collector from walking a large world's millions of objects again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_DEVICE = 100  # more than one has, so that garbage stays in proportion to the world
_LEAST_OBJECTS = 50_000  # a few megabytes, so that a growing queue is not walked often either
_MANY_DEVICES = 2000


class rare_collections:  # a generator would cost each step of an environment a microsecond
    """Collect less often within the block, and then give the caller's setting back."""

    def __init__(self, devices: int) -> None:
        self.objects = max(_OBJECTS_PER_DEVICE * devices, _LEAST_OBJECTS)

    def __enter__(self) -> None:
        self.before = gc.get_threshold()[0]
        if 0 < self.before < self.objects:  # at 0 the caller has turned collections off
            gc.set_threshold(self.objects)

    def __exit__(self, *_: object) -> None:
        gc.set_threshold(self.before)


@contextmanager
def new_world(devices: int) -> Iterator[None]:
    """Free the last large world before the block builds one, and then age the new one unseen.

    A collection would walk all of it, which takes a second that Ctrl-C cannot cut short.
    """
    is_large = devices >= _MANY_DEVICES and gc.isenabled()
    if is_large:
        gc.collect()
    with rare_collections(devices):
        try:
            yield
        finally:
            if is_large and gc.get_freeze_count():  # the quick way would unfreeze those objects
                gc.collect()
            elif is_large:
                gc.freeze()
                gc.unfreeze()  # into the oldest generation
