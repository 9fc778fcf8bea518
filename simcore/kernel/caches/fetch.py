"""The step in which a part waits for its service."""

from typing import final

from edgelark.simcore.kernel.caches.cache import ServiceCache
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.route import Step
from edgelark.simcore.kernel.core.stage import Stages


@final
class Fetch(Step):
    """Before a part is computed, it waits for its service if its server's cache lacks that."""

    def __init__(self, caches: dict[str, ServiceCache]) -> None:
        self.caches = caches

    def enter(self, part: PartState) -> bool:
        cache = self._cache(part)
        return cache is not None and cache.request(part)

    def foresee(self, part: PartState, stages: Stages) -> None:
        cache = self._cache(part)
        if cache is not None:
            cache.foresee(part, stages)

    def _cache(self, part: PartState) -> ServiceCache | None:
        """A server that is down is not asked: the next step drops the part."""
        server = part.processor()
        if server is None or part.task.service < 0 or part.cycles == 0.0 or server.is_down():
            return None
        return self.caches.get(server.name)
