"""How smoothly the map plays 1,000 moving devices, in Chromium: python map_frames.py"""

import shutil
import threading

import numpy as np
from playwright.sync_api import sync_playwright

import edgelark
from edgelark.analysis.trace.viewer import Viewer

SPEED = {"uniform": ["-10 m/s", "10 m/s"]}
CROWD = {
    "duration": "10 s",
    "area": ["2 km", "1 km"],
    "agent": "offload",
    "radio": {"model": "shared", "rate": "30 Mbit/s", "handover": {}},
    "stations": {"mast": {"count": 12, "server": {"cores": 4, "frequency": "3 GHz"}}},
    "devices": {
        "car": {
            "count": 1000,
            "mobility": {"model": "linear", "velocity": [SPEED, SPEED]},
            "battery": {"capacity": "2 J"},
            "transmitter": {"power": "200 mW"},
            "tasks": {
                "arrivals": {"model": "poisson", "rate": "0.5 /s"},
                "size": "400 kbit",
                "cycles": 2e8,
                "deadline": "500 ms",
                "late": "drop",
            },
        }
    },
}
# Plays for five seconds, over several windows. Gives each drawing's start and length in ms.
PLAY = """async () => {
  const frames = [], plain = moveTo;
  moveTo = (time) => {
    const start = performance.now();
    plain(time);
    frames.push([start, performance.now() - start]);
  };
  $("speed").value = 0.3;
  play(1);
  await new Promise((done) => setTimeout(done, 5000));
  return frames;
}"""

if __name__ == "__main__":
    with Viewer(edgelark.run(CROWD, trace=True).trace) as viewer, sync_playwright() as playwright:
        threading.Thread(target=viewer.serve_forever, daemon=True).start()
        with playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto(viewer.url)
            starts_ms, lengths_ms = np.transpose(page.evaluate(PLAY))
        viewer.shutdown()
    for name, times_ms in ("drawing a frame", lengths_ms), ("frame to frame", np.diff(starts_ms)):
        median_ms, slow_ms = np.percentile(times_ms, [50, 95])
        print(f"{name:<16} median {median_ms:5.1f} ms, 95th percentile {slow_ms:5.1f} ms")
