"""Servers that `candidates` kept out of a run.

Only the end of a run can tell: devices move, stations fail, and an agent may name any server.
"""

from collections.abc import Iterator

from edgelark.simcore.kernel.world import World


def reach_warnings(world: World) -> Iterator[str]:
    """Yield a warning if an agent chose among targets that never held some servers."""
    orbits = world.scenario.joined().orbits  # most of a shell never comes into view
    servers = {
        each: each.processor
        for each in world.stations.values()
        if each.processor is not None and each.member.group not in orbits
    }
    candidates, end_ns = world.scenario.candidates, world.clock.end_ns
    if len(servers) <= candidates or not any(station.offered for station in servers):
        return
    near = {station for device in world.devices for station in device.attachment.best_servers}
    left_out = [
        station
        for station, server in servers.items()
        if not (station.offered or server.entries or station in near)
        and station.down_ns(end_ns) < end_ns
    ]
    if left_out:
        yield (
            f"{len(left_out):,} of the {len(servers):,} servers, such as {left_out[0].name}, were "
            f"never among a device's targets, since candidates is {candidates:g}. "
            'To let agents choose among all, write "candidates: unlimited".'
        )
