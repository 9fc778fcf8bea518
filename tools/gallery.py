"""Writes docs/start/gallery.md, with pictures from real runs: `python tools/gallery.py [NAME]`.

With names, only those scenarios are drawn again.
"""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image

import edgelark
from edgelark.loading.bundled import bundled, described

DOCS = Path(__file__).resolve().parents[1] / "docs"
PAGE, PICTURES = DOCS / "start/gallery.md", DOCS / "images/gallery"
INTRO = """\
# Gallery

<!-- Made by `python tools/gallery.py`. Edit that, and not this page. -->

These scenarios and studies come with Edgelark. Each picture is one figure from the
[report](../reference/results.md#the-report) that the command above it writes.
`edgelark new NAME` copies a scenario for you to edit."""


class Exhibit(NamedTuple):
    name: str
    figure: str
    caption: str
    duration: str = ""  # in place of the scenario's own


EXHIBITS = {
    "Starting points": [
        Exhibit("minimal", "latency", "Half the tasks never wait, and a few miss the deadline."),
        Exhibit("campus", "map", "Most misses fall on a few cameras in the shade."),
        Exhibit(
            "own-agent",
            "series",
            "The agent records the delay that it expects of each task.",
            "15s",
        ),
        Exhibit("own-models", "batteries", "The script's own harvester charges these batteries."),
        Exhibit("street", "map", "The loop puts more devices in each block than in the last."),
        Exhibit("simpy-process", "age_over_time", "A camera's age drops as the guard passes it."),
    ],
    "Servers and task graphs": [
        Exhibit("congested-edge", "stages", "Most of a task's time goes in waiting for a core."),
        Exhibit("service-caching", "stages", "A late task spends most of its time on a fetch."),
        Exhibit("edge-inference", "variants", "The large model goes to the GPU or the cloud."),
        Exhibit("video-pipeline", "graph_camera", "The bars show where each subtask ran."),
    ],
    "Radio, movement and faults": [
        Exhibit("factory-hall", "links", "The 3GPP channel gives a wide range of SINR."),
        Exhibit("road", "misses", "Few tasks are late, and they are spread over the run."),
        Exhibit("low-orbit", "misses", "The drops come in waves, as the satellites come and go."),
        Exhibit("cars-helping", "misses", "Most misses are of tasks that stay on their own car."),
        Exhibit("station-failure", "misses", "The drops come during the outage, from 15 to 25 s."),
        Exhibit(
            "drone-collection", "map", "The drone loops, and far cameras have the oldest data."
        ),
    ],
    "Energy and age": [
        Exhibit("status-updates", "age_over_time", "Age climbs while a sensor waits for energy."),
        Exhibit(
            "harvest-control", "batteries", "At full power, most are off for over half the time."
        ),
        Exhibit("wireless-power", "map", "The misses fall on the three tags in the far corner."),
    ],
    "Set-ups from papers": [
        Exhibit(
            "factory-offloading", "latency", "The best split takes nearly all of the deadline."
        ),
        Exhibit("gas-leak", "stages", "A late task spends its time on the shared link."),
        Exhibit("gas-leak-uniform", "stages", "Here sending is a small part of the latency."),
        Exhibit("federated-learning", "series", "Accuracy rises over the 30 rounds.", "40s"),
        Exhibit("solar-sensors", "energy", "The sun covers all that the sensors with a panel use."),
        Exhibit("solar-sensors-tight", "batteries", "Without the grid, most sensors go off."),
        Exhibit("harvesting-device", "batteries", "LODCO holds the battery near one level."),
        Exhibit(
            "unreliable-sensors",
            "age_distribution",
            "The tail of the age falls about exponentially.",
        ),
        Exhibit(
            "powered-frames", "energy", "The harvest is divided between computing and sending."
        ),
        Exhibit("drone-offloading", "map", "Each drone flies from its corner to its users."),
        Exhibit("tang-wong", "misses", "Under random placement, most drops are on the uplink."),
    ],
}


def page() -> str:
    return "\n\n".join(_paragraphs()) + "\n"


def _paragraphs() -> Iterator[str]:
    yield INTRO
    files = bundled()
    for title, exhibits in EXHIBITS.items():
        yield f"## {title}"
        for name, figure, caption, duration in exhibits:
            command = f"edgelark run {name}" + f" --set duration={duration}" * bool(duration)
            yield f"### {name}"
            yield f"{described(files[name])[1]} ([file](../../scenarios/{files[name].name}))."
            yield f"<!-- skip: tools/gallery.py runs it -->\n```sh\n{command}\n```"
            yield f"![The figure {figure} of {name}](../images/gallery/{name}.png)"
            yield caption
    yield "## Studies"
    yield "Some take minutes. `--quick` makes a [quick test](../guides/studies.md) of any of them."
    rows = ["| Command | Compares |", "|---|---|"]
    for name, path in files.items():
        kind, text = described(path)
        if kind == "study":
            rows.append(
                f"| `edgelark study {name}` | {text} ([file](../../scenarios/{path.name})) |"
            )
    yield "\n".join(rows)


def draw(exhibit: Exhibit) -> None:
    overrides = {"duration": exhibit.duration} if exhibit.duration else None
    figure = edgelark.run(exhibit.name, overrides=overrides).figures()[exhibit.figure]
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=100)
    few_colours = Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    few_colours.save(PICTURES / f"{exhibit.name}.png", optimize=True)


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    known = {each.name: each for exhibits in EXHIBITS.values() for each in exhibits}
    for wanted in sys.argv[1:] or known:
        draw(known[wanted])
    PAGE.write_text(page(), encoding="utf-8")
