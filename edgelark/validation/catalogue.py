"""Every case that `edgelark validate` runs. Each subject is a module with its own `CASES`."""

from edgelark.validation import (
    access,
    buildings,
    caches,
    cell,
    channels,
    fading,
    harvesting,
    orbits,
    outages,
    queues,
    servers,
    slots,
)

CASES = [
    *queues.CASES,
    *servers.CASES,
    *slots.CASES,
    *fading.CASES,
    *channels.CASES,
    *buildings.CASES,
    *access.CASES,
    *cell.CASES,
    *caches.CASES,
    *outages.CASES,
    *orbits.CASES,
    *harvesting.CASES,
]
