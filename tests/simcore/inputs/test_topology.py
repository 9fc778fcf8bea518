import pytest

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
        (GRAPHML.replace("Zürich", "hub"), 1, '2 nodes are named "hub"'),
        (GRAPHML.replace("1 Gbit/s", "100"), 1, '"hub", rate is "100", with no unit'),
        (GRAPHML.replace("1 Gbit/s", "0"), 1, "rate is 0"),
        (GML.replace("5 ms", "-5 ms"), 1, "negative"),
        (GML.replace("id 1", "id = 1"), 3, "not valid GML"),
        ("graph [ node [ id 0 ] ]", 1, "no edges"),
    ],
    ids=range(8),
)
def test_a_bad_graph_is_refused(save, refused, text, line, words):
    refused(line, words, read_topology, save(text, "net"))
