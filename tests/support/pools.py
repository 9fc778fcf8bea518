"""A study's pool without workers."""

from concurrent.futures import Future

from edgelark.studies.pools import LocalPool, Pool
from edgelark.studies.worker import work


class ThisProcess(Pool):
    def room(self):
        return 1

    def submit(self, request):
        future = Future()
        future.set_result(work(request))
        return future

    def outcome(self, request, future):
        return future.result()

    def close(self):
        pass


def local_pool(size):
    return ThisProcess() if size == 1 else LocalPool(size)
