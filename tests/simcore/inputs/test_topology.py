import pytest

import edgelark
from edgelark.simcore.inputs.topology import Link, read_topology

GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="n" for="node" attr.name="label" attr.type="string"/>
  <key id="r" for="edge" attr.name="rate" attr.type="string"/>
  <key id="l" for="edge" attr.name="latency_s" attr.type="double"><default>0.01</default></key>
  <graph edgedefault="undirected">
    <node id="0"><data key="n">Zürich</data></node><node id="hub"/><node id="cloud"/>
    <edge source="0" target="hub"><data key="r">1 Gbit/s</data><data key="l">0.002</data></edge>
    <edge source="hub" target="cloud"/>
  </graph>
</graphml>"""

GML = """graph [
  node [ id 0 label "edge-1e3" ]
  node [ id 1 ]
  edge [ source 0 target 1 rate_bps 1e9 latency_s 2e-3 ]
  edge [ source 0 target 1 latency "5 ms" ]
  edge [ source 0 target 1 LinkSpeedRaw 155000000.0 ]
]"""


def test_graphml_names_nodes_by_label_and_applies_defaults(save):
    assert read_topology(save(GRAPHML, "net.graphml")).links == [
        Link("Zürich", "hub", 1e9, 0.002),
        Link("hub", "cloud", None, 0.01),
    ]


def test_gml_may_have_exponents_and_parallel_links(save):
    assert read_topology(save(GML, "net.gml")).links == [
        Link("edge-1e3", "1", 1e9, 0.002),
        Link("edge-1e3", "1", None, 0.005),
        Link("edge-1e3", "1", 1.55e8, None),
    ]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (GRAPHML.replace("</edge>", "</egde>"), 8, "not valid GraphML"),
        (GRAPHML.replace("<graphml", '<!DOCTYPE g [<!ENTITY a "b">]><graphml'), 2, "entities"),
        (GML.replace("id 1", "id 1 Latitude 95 Longitude 0"), 3, "is no latitude"),
        (GRAPHML.replace("1 Gbit/s", "100"), 8, '"hub", rate is "100", with no unit'),
        (GRAPHML.replace("1 Gbit/s", "0"), 8, "rate is 0"),
        (GML.replace("5 ms", "-5 ms"), 5, "negative"),
        (GML.replace("id 1", "id = 1"), 3, "not valid GML"),
        ("graph [ node [ id 0 ] ]", 1, "no edges"),
    ],
    ids=range(8),
)
def test_a_bad_graph_is_refused(save, refused, text, line, words):
    refused(line, words, read_topology, save(text, "net"))


ZOO = """graph [
  node [ id 0 label "A" Latitude 0 Longitude 0 ]
  node [ id 1 label "None" ]
  node [ id 2 label "B" Latitude 0 Longitude 9 ]
  node [ id 3 label "None" ]
  edge [ source 0 target 2 LinkSpeedRaw 2000000.0 ]
  edge [ source 2 target 1 LinkSpeedRaw 1000000.0 ]
  edge [ source 1 target 3 ]
]"""


def test_stations_stand_on_a_zoo_graph_whose_gaps_get_stated_defaults(save):
    file = {"file": str(save(ZOO, "zoo.gml"))}
    flow = {"arrivals": {"model": "list", "times": ["0 s"]}, "size": "1 Mbit"}
    scenario = {
        "duration": "9 s",
        "agent": "cloud",
        "radio": {"model": "fixed", "rate": "unlimited"},
        "stations": {"pop": {"position": file}},
        "cloud": {"frequency": "1 GHz"},
        "backhaul": file,
        "devices": {"d": {"position": [0, 0], "tasks": flow}},
    }
    with pytest.raises(
        edgelark.InputError, match=r"no path from pop-0 to cloud.*attach: {cloud: NODE}"
    ):
        edgelark.load(scenario)
    result = edgelark.run(scenario | {"backhaul": file | {"attach": {"cloud": "None (3)"}}})
    # Nine degrees of the equator are 1,000.756 km, or 5.00378 ms of fibre: the others get that too.
    assert result.stations.x_m.tolist() == pytest.approx([0, 1_000_756], abs=1)
    assert result.tasks.backhaul_s[0] == pytest.approx(0.5 + 1 + 1 + 3 * 0.00500378)
    assert (
        "1 of the 3 links in zoo.gml have no speed, and get 1 Mbit/s"
        in result.summary["warnings"][0]
    )
