"""The planner's quick ways to stages give what `view.stages` and `Stage.under` do."""

from hypothesis import given, settings
from hypothesis import strategies as st
from support.build import run
from support.scenarios import scenarios
from support.servers import with_servers

import edgelark
from edgelark.simcore.api import stages_by_target, upload_under

FIGURES = "kind node amount ready_s length_s energy_j received_j station_j loss backlog_s spare_s"


def figures(stages):
    return [[repr(getattr(stage, name)) for name in FIGURES.split()] for stage in stages]


class Comparing(edgelark.Agent):
    """Takes the targets in turn, so that all have queues."""

    def on_task(self, task, view):
        found = stages_by_target(view, task)
        assert [each.target for each in found] == view.targets(task)
        for each in found:
            assert figures(each.stages) == figures(view.stages(task, edgelark.Part(each.target)))
            for upload in [stage for stage in each.stages if stage.kind == "uplink"]:
                for power_w, width in (0.01, 2), (0.1, 1):
                    stage = upload.under(power_w=power_w, subcarriers=width)
                    assert upload_under(upload, power_w, width) == (stage.length_s, stage.energy_j)
        return edgelark.Part(found[task.id % len(found)].target)


@settings(max_examples=settings().max_examples // 2)
@given(with_servers(scenarios(st.just(Comparing))))
def test_they_agree_in_any_scenario(scenario):
    run(scenario)
