"""The register of all that one run consists of."""

from __future__ import annotations

from typing import Any, final

from edgelark.simcore.kernel.caches.cache import ServiceCache
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.core.resource import Context, Resource
from edgelark.simcore.kernel.core.tally import Tally
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.lookahead.estimates import Estimator
from edgelark.simcore.kernel.lookahead.look_ahead import LookAhead
from edgelark.simcore.kernel.lookahead.weights import Weights
from edgelark.simcore.kernel.mobility.movement import Movement
from edgelark.simcore.kernel.plans.checks import Plans
from edgelark.simcore.kernel.plans.choices import VARIANT, Choices
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.routing.homes import Homes
from edgelark.simcore.kernel.routing.neighbours import Neighbours
from edgelark.simcore.kernel.routing.network import Network
from edgelark.simcore.kernel.routing.router import Router
from edgelark.simcore.kernel.workload.flow import Flow
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import CHOICES


@final
class World(State):
    def __init__(
        self,
        scenario: Any,
        context: Context,
        router: Router,
        positions: Positions,
        plans: Plans,
        network: Network,
        caches: dict[str, ServiceCache],
        service_sizes_bits: tuple[float, ...],
        weights: Weights,
        bands: list[Band],
        uploads_are_predictable: bool,
    ) -> None:
        self.scenario = scenario  # for views and records; no model reads it
        self.context = context
        self.clock = context.clock
        self.trace = context.trace
        self.router = router
        self.positions = positions
        self.plans = plans
        self.stations: dict[str, Node] = plans.parts.stations
        self.cloud: Node = plans.parts.cloud
        self.band: Band | None = plans.parts.band
        self.serving = plans.parts.serving
        self.network = network
        self.homes = Homes(network, self.serving, to_ns(scenario.warmup))
        self.backhaul = network.backhaul
        self.weights = weights
        self.choices = Choices(scenario.choices or CHOICES)
        plans.chooses_variants = bool(self.choices.allowed & VARIANT)
        self.neighbours: Neighbours | None = plans.parts.neighbours
        self.bands = (
            bands  # of the uplink, the direct links and the downlink, as far as they have one
        )
        self.look_ahead = LookAhead(
            self.clock, router, uploads_are_predictable, self.backhaul is not None
        )
        self.look_ahead.decision_delay_ns = to_ns(scenario.decision_delay or 0.0)
        self.estimator = Estimator(context, self.look_ahead, weights, router.log.terms)
        self.terms = router.log.terms
        for node in [self.cloud, *self.stations.values()]:
            self.terms.note_price(node.price)
        self.devices: list[Node] = []
        self.owners: dict[str, Node] = {}  # those, and then the stations that have tasks
        self.flows: list[Flow] = []
        self.movements: dict[str, Movement] = {}  # by group
        self.caches = caches  # by station
        self.service_sizes_bits = service_sizes_bits
        self.set_prices: dict[str, float] = {}  # by node
        self.tallies: list[Tally] = []
        self.series: list[tuple[str, float, float]] = []  # name, time in seconds, value

    def add(self, device: Node) -> None:
        self.owners[device.name] = device
        self.terms.note_price(device.price)
        if not device.is_wired:
            self.devices.append(device)

    def add_flow(self, flow: Flow) -> None:
        self.flows.append(flow)
        flow.node.flows.append(flow)
        if flow.graphs is not None:
            self.look_ahead.turns.has_graphs = True

    def servers(self) -> list[Processor]:
        """Return the stations' servers and the cloud's."""
        found = [station.processor for station in [*self.stations.values(), self.cloud]]
        return [server for server in found if server is not None]

    def resources(self) -> list[Resource]:
        """Return all that work can queue for."""
        found: list[Resource] = []
        for device in self.devices:
            if device.processor is not None:
                found.append(device.processor)
            found.append(device.transmitter)
        found += self.servers()
        if self.backhaul is not None:
            found += self.backhaul.wires.values()
        return found
