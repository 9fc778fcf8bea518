"""The one builder, which turns a scenario into a world."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from itertools import repeat
from typing import Any

from edgelark.simcore import limits
from edgelark.simcore.errors import InputError
from edgelark.simcore.hooks import Agent, overrides
from edgelark.simcore.kernel.backhaul.backhaul import Backhaul
from edgelark.simcore.kernel.backhaul.topology import Topology
from edgelark.simcore.kernel.build import dynamics, power, resources
from edgelark.simcore.kernel.build.caches import make_caches, service_sizes_bits
from edgelark.simcore.kernel.build.channel import make_buildings
from edgelark.simcore.kernel.build.flows import add_flows
from edgelark.simcore.kernel.build.radio import Radios
from edgelark.simcore.kernel.caches.fetch import Fetch
from edgelark.simcore.kernel.compute.divided import AgentDivided
from edgelark.simcore.kernel.compute.processor import DEVICE_CPU, SERVER, Processor
from edgelark.simcore.kernel.core.node import Member, Node, Stays
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.roaming import Roaming
from edgelark.simcore.kernel.core.route import Step
from edgelark.simcore.kernel.core.task_log import TaskLog
from edgelark.simcore.kernel.core.tracer import Tracer
from edgelark.simcore.kernel.events.clock import Clock, to_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.graphs.parts import GraphSteps
from edgelark.simcore.kernel.lookahead.weights import Weights
from edgelark.simcore.kernel.mobility.outages import Outages
from edgelark.simcore.kernel.mobility.presence import Presence
from edgelark.simcore.kernel.plans.checks import Plans
from edgelark.simcore.kernel.plans.graphs import GraphChecker
from edgelark.simcore.kernel.plans.parts import PartChecker
from edgelark.simcore.kernel.radio.association import Association
from edgelark.simcore.kernel.routing.deciding import AwaitDecision
from edgelark.simcore.kernel.routing.handover import Handovers
from edgelark.simcore.kernel.routing.homes import BringState
from edgelark.simcore.kernel.routing.network import Network
from edgelark.simcore.kernel.routing.router import Router
from edgelark.simcore.kernel.routing.serving import Serving
from edgelark.simcore.kernel.routing.steps import Compute, plain_steps
from edgelark.simcore.kernel.views.caller import HookCaller
from edgelark.simcore.kernel.views.scheduling import AgentScheduler
from edgelark.simcore.kernel.views.servers import AgentDivider
from edgelark.simcore.kernel.world import World
from edgelark.simcore.scenario import nodes as specs
from edgelark.simcore.scenario.channel_checks import heights_m
from edgelark.simcore.scenario.dynamics import Handover
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.schema import Scenario

# Tasks that arrive together on every device are no endless loop, however many devices there are.
_EVENTS_PER_FLOW = 4


class Builder:
    """`agent` decides for every group that has no entry in `group_agents`.

    Nothing is scheduled yet: `starters` lists, in order, what must be started for that.
    """

    def __init__(
        self,
        scenario: Scenario,
        agent: Agent,
        group_agents: Mapping[str, Agent],
        tracer: Callable[[Clock], Tracer] | None,
        log: TaskLog,
    ) -> None:
        self.scenario, self.files = scenario, scenario.joined()
        self.texts = {name for name, is_text in scenario.task_attributes().items() if is_text}
        groups = self.files.groups.values()
        flows = sum(group.size * len(group.tasks or ()) for group in groups)
        clock = Clock(
            to_ns(scenario.duration), limits.EVENTS_AT_ONE_INSTANT + _EVENTS_PER_FLOW * flows
        )
        clock.slot_ns = to_ns(scenario.slot or 0.0)
        trace = tracer(clock) if tracer else Tracer()
        router = Router(clock, trace, log)
        self.context = Context(clock, trace, router)
        self.positions = Positions(self.files.centre[2:] if self.files.orbits else None)
        self.positions.buildings = make_buildings(scenario)
        self.radios = Radios(scenario, self.context, self.positions)
        self.stations = {
            name: self._stations(name, each) for name, each in scenario.stations.items()
        }
        self.world = world = self._world(router)
        main = HookCaller(world, agent, "", {*self.files.groups} - {*group_agents})
        own = {name: HookCaller(world, each, name, {name}) for name, each in group_agents.items()}
        self.devices = {
            name: self._devices(name, group, own.get(name, main))
            for name, group in scenario.devices.items()
        }
        for name, group in scenario.stations.items():
            self._add_own_tasks(name, group, main)
        by_agent = self._let_agent_schedule(main) | self._let_agent_divide(main)
        needed = by_agent or any(
            group not in own for group in {n.member.group for n in world.owners.values()}
        )
        self.callers = [*[main] * needed, *own.values()]
        self.starters: list[Any] = [
            *(
                Presence(self.context, d)
                for d in world.devices
                if d.enters_ns or d.leaves_ns < NEVER
            ),
            *(node.supply for node in [*world.stations.values(), *world.devices] if node.supply),
            *self._dynamics(self._attach()),
            world.homes,
            *world.flows,
            *self.callers,
        ]

    def _members(self, section: str, name: str) -> Members:
        size = getattr(self.scenario, section)[name].size
        return Members(self.scenario.seed, f"{section}/{name}", size)

    def _identities(self, name: str, members: Members) -> Iterator[tuple[Member, int]]:
        """Yield who each member is, and the row of its position."""
        group, code = self.files.groups[name], self.context.trace.code
        points_m = self.files.positions_m(name, members.seed, f"{members.name}/position")
        zs_m = members.draw("height", heights_m(self.scenario, name))
        if name in self.files.orbits:
            zs_m = [path.z_m for path in self.files.orbit_paths(name)]
        each = zip(group.members(name), members.keys("links"), points_m.tolist(), zs_m, strict=True)
        antennas = members.draw("antennas", group.antennas or 1)
        gains_db = members.draw("antenna_gain", group.antenna_gain or 0.0)
        for index, (member, key, (x_m, y_m), z_m) in enumerate(each):
            shared = sys.intern(member)  # by all runs, so that it stays in the processor's cache
            who = Member(
                shared, name, index, key, code(member), int(antennas[index]), gains_db[index]
            )
            yield who, self.positions.add(x_m, y_m, z_m)

    def _stations(self, name: str, group: specs.StationGroup) -> list[Node]:
        members, names, radios = self._members("stations", name), group.members(name), self.radios
        each = zip(
            self._identities(name, members),
            self._attributes(group, members),
            resources.processors(self.context, group.server, members.part("server"), names, SERVER),
            radios.station_transmitters(group.transmitter, members.part("transmitter"), names),
            strict=False,
        )
        stations = []
        for who, attributes, server, sender in each:
            media = radios.up.media.new(), radios.down.media.new()
            station = Node(*who, attributes, server, sender, media, None, dynamics.ALWAYS, True)
            station.set_reach(radios.reach)
            stations.append(station)
        power.add_supplies(self.context, name, members, stations, self._stays(name), self.files)
        return stations

    def _cloud(self) -> Node:
        """It is there even without a processor, since a download can come from it."""
        context, members = self.context, Members(self.scenario.seed, "cloud", 1)
        (server,) = resources.processors(context, self.scenario.cloud, members, ["cloud"], SERVER)
        return self._off_air("cloud", server)

    def _off_air(self, name: str, server: Processor | None) -> Node:
        member = Member(name, name, 0, 0, self.context.trace.code(name))
        row = self.positions.add(math.nan, math.nan, math.nan)
        transmitter, media = self.radios.wired_transmitter(name), self.radios.no_media
        return Node(member, row, None, server, transmitter, media, None, dynamics.ALWAYS, True)

    def _world(self, router: Router) -> World:
        scenario, context, cloud = self.scenario, self.context, self._cloud()
        backhaul = None
        if wiring := scenario.backhaul_in_use():
            lanes = float(wiring.lanes), wiring.own_lanes()
            backhaul = Backhaul(
                context, Topology(scenario.backhaul_edges(), *lanes), self.radios.reach
            )
        stations = [station for group in self.stations.values() for station in group]
        unbound = self._off_air("serving", None)
        unbound.is_unbound = True
        network = Network(context, backhaul, self.radios.reach)
        sizes_bits = service_sizes_bits(scenario)
        caches = make_caches(scenario, network, cloud, self.stations, sizes_bits)
        at_host: list[Step] = [Fetch(caches), Compute()] if caches else [Compute()]
        if scenario.has_state():
            at_host.insert(0, BringState(network))
        parts = PartChecker(
            {station.name: station for station in stations},
            Serving(router, stations, cloud, unbound, backhaul),
            self.radios.up.media.band,
            scenario.radio is not None,
            self.radios.neighbours,
        )
        delay_ns = to_ns(scenario.decision_delay or 0.0)
        first: list[Step] = [AwaitDecision(context, delay_ns)] if delay_ns else []
        graphs = GraphChecker(parts, GraphSteps(network, first, at_host))
        plans = Plans(parts, plain_steps(network, cloud, first, at_host), graphs)
        goal = scenario.objective
        weights = Weights(goal.energy, goal.miss, goal.latency, goal.age, goal.station_energy)
        return World(
            scenario,
            context,
            router,
            self.positions,
            plans,
            network,
            caches,
            sizes_bits,
            weights,
            self.radios.bands,
            self.radios.uploads_are_predictable(),
        )

    def _devices(self, name: str, group: specs.DeviceGroup, caller: HookCaller) -> list[Node]:
        context, members, names = self.context, self._members("devices", name), group.members(name)
        each = zip(
            self._identities(name, members),
            self._attributes(group, members),
            resources.processors(context, group.cpu, members.part("cpu"), names, DEVICE_CPU),
            self.radios.device_transmitters(
                group.transmitter, members.part("transmitter"), names, self.files.timeline
            ),
            self._stays(name),
            strict=False,
        )
        devices, media = [], self.radios.no_media
        for who, attributes, cpu, uplink, stays_ns in each:
            devices.append(Node(*who, attributes, cpu, uplink, media, None, stays_ns, False))
            self.world.add(devices[-1])
        power.add_supplies(context, name, members, devices, self._stays(name), self.files)
        if group.budget:
            power.add_budgets(group.budget, members.part("budget"), devices)
        if group.receiver:
            power.add_receivers(context, group.receiver, members.part("receiver"), devices)
        add_flows(self.world, self.files.flows(name), members, devices, self.texts, caller)
        return devices

    def _attributes(
        self, group: specs.DeviceGroup | specs.StationGroup, members: Members
    ) -> Iterator[Any]:
        if not (given := group.attributes):
            return repeat(None)
        path = f"{members.name}/attributes"
        drawn = (
            each.values(members.seed, f"{path}/{k}", members.count) for k, each in given.items()
        )
        return (dict(zip(given, values, strict=True)) for values in zip(*drawn, strict=True))

    def _stays(self, name: str) -> Iterator[Stays]:
        return dynamics.stays(self.files, name, self.context.clock.end_ns)

    def _add_own_tasks(self, name: str, group: specs.StationGroup, caller: HookCaller) -> None:
        if group.tasks:
            for station in self.stations[name]:
                self.world.add(station)
            members, flows = self._members("stations", name), self.files.flows(name)
            add_flows(self.world, flows, members, self.stations[name], self.texts, caller)

    def _let_agent_schedule(self, caller: HookCaller) -> bool:
        if self.scenario.radio is None or self.scenario.radio.scheduler != "agent":
            return False
        if not overrides(caller.agent, "on_link"):
            raise InputError(
                f"radio.scheduler is agent, but {caller.name} has no on_link. "
                "Write one, or remove the scheduler."
            )
        for station in self.world.stations.values():
            station.uplink.scheduler = AgentScheduler(caller, station)
        return True

    def _let_agent_divide(self, caller: HookCaller) -> bool:
        hosts = [*self.world.stations.values(), self.world.cloud]
        servers = [each.processor for each in hosts if isinstance(each.processor, AgentDivided)]
        if servers and not overrides(caller.agent, "on_server"):
            raise InputError(
                f"The scheduler of {servers[0].name} is agent, but {caller.name} has no "
                "on_server. Write one, or remove the scheduler."
            )
        for server in servers:
            server.divider = AgentDivider(caller, server)
        return bool(servers)

    def _attach(self) -> Roaming:
        """Give each device its first station, and return what keeps that up to date."""
        world, radio = self.world, self.scenario.radio
        if not (stations := list(world.stations.values())):
            return Roaming(world.devices)
        handover = (radio and radio.handover) or Handover.model_construct()
        candidates = self.scenario.candidates
        association = Association(self.radios.up.channel, stations, candidates, handover.margin)
        for device in world.devices:
            device.station = association.reassess(device)
        pause_ns = to_ns(handover.interruption)
        return Handovers(
            self.context,
            association,
            world.serving,
            world.band,
            stations,
            world.devices,
            pause_ns,
        )

    def _dynamics(self, roaming: Roaming) -> Iterator[Any]:
        self.radios.connect(list(self.world.stations.values()), self.world.devices, roaming)
        if neighbours := self.radios.neighbours:
            for device in filter(neighbours.serves, self.world.devices):
                self.world.plans.graphs.add_host(device)
            self.world.estimator.hosts_go_off |= any(d.supply for d in self.world.devices)
        yield from power.wireless_power(
            self.scenario,
            self.context,
            self.radios.up.channel,
            roaming,
            self.stations,
            self.devices,
        )
        switches = []
        for name, stations in self.stations.items():
            spec, members = self.scenario.stations[name].outages, self._members("stations", name)
            switches += dynamics.switches(
                spec or [], members.part("outages"), stations, self._stays(name)
            )
        outages = Outages(self.context, roaming, switches)
        for name, stations in self.stations.items():
            yield from power.watch_supplies(outages, stations, self._stays(name))
        self.world.estimator.hosts_go_off |= bool(outages.can_go_off)
        # Stations first, so that devices of the same instant find them in place.
        for name, stations in self.stations.items():
            yield from self._motion("stations", name, [*stations], outages)
        for name, devices in self.devices.items():
            yield from self._motion("devices", name, [*devices], outages)
        yield outages

    def _motion(
        self, section: str, name: str, nodes: list[Node], outages: Outages
    ) -> Iterator[Any]:
        group, movement = self.files.groups[name], None
        if nodes and group.mobility:
            members = self._members(section, name).part("mobility")
            movement = self.world.movements[name] = dynamics.movement(
                group.mobility, members, nodes, self.positions, outages, self.files
            )
            yield movement
        if group.propulsion:
            yield from dynamics.drives(
                group.propulsion, self.context.clock, nodes, movement, self._stays(name)
            )
