"""Names a graph's plan for the trace, so that plans with the same hosts can be told apart."""

from typing import Final

from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.graphs.parts import GraphPlan

_MOST_NAMED: Final = 3


def label(plan: CheckedPlan) -> str:
    """Return its hosts and, for a graph, the subtasks that get data from another host."""
    if not isinstance(plan, GraphPlan):
        return plan.target
    hosts = {listed.index: plan.routes[at].host for at, listed in enumerate(plan.listed)}
    names: list[str] = []
    for listed in plan.listed:
        host = hosts[listed.index]
        if any(hosts.get(edge.source, host) is not host for edge in listed.edges_in):
            names.append(listed.name)
    if not names:
        return plan.target
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"{plan.target} (cut before {', '.join(names[:_MOST_NAMED])}{more})"
