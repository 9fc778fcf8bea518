"""Keeps the garbage collector from walking a large world's millions of objects again and again."""

import gc

_OBJECTS_PER_DEVICE = 100  # more than one has, so that garbage stays in proportion to the world
_MANY_DEVICES = 2000


class rare_collections:  # a generator would cost each step of an environment a microsecond
    """Collect less often within the block, and then give the caller's setting back."""

    def __init__(self, devices: int) -> None:
        self.objects = _OBJECTS_PER_DEVICE * devices

    def __enter__(self) -> None:
        self.before = gc.get_threshold()[0]
        if 0 < self.before < self.objects:  # at 0 the caller has turned collections off
            gc.set_threshold(self.objects)

    def __exit__(self, *_: object) -> None:
        gc.set_threshold(self.before)


def settle_in(devices: int) -> None:
    """Age a new large world in one collection, not three, and free the one that ran before it."""
    if devices >= _MANY_DEVICES and gc.isenabled():
        gc.collect()
