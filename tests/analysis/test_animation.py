"""A trace as an animated GIF."""

import numpy as np
import pytest
from PIL import Image

import edgelark
from edgelark.analysis.trace import animation
from edgelark.analysis.trace.scene import Scenes
from edgelark.analysis.trace.windows import choose_window


@pytest.fixture(scope="module")
def trace():
    """A car goes east at 10 m/s. It uploads from 0.5 s to 2.5 s, and the server works until 4.5 s.

    The task falls due at 3.7 s, and the station is down from 6.5 s to 7.5 s.
    """
    tasks = {"arrivals": {"model": "list", "times": ["0.5 s"]}, "size": "2 Mbit", "cycles": 2e9}
    car = {"position": [0, 0], "tasks": {**tasks, "deadline": "3.2 s"}}
    car["mobility"] = {"model": "linear", "velocity": ["10 m/s", "0 m/s"], "update": "10 ms"}
    mast = {"position": ["50 m", "50 m"], "server": {"frequency": "1 GHz"}}
    mast["outages"] = [{"start": "6.5 s", "duration": "1 s"}]
    scenario = {"name": "$a_{$", "duration": "10 s", "agent": "offload", "devices": {"car": car}}
    scenario |= {"radio": {"model": "fixed", "rate": "1 Mbit/s"}, "stations": {"mast": mast}}
    return edgelark.run(scenario, trace=True).trace


def test_each_second_shows_what_was_under_way(trace):
    window = choose_window(trace, None, None, len(trace))
    moments = list(animation.moments(Scenes(trace), window, 11))

    def seconds(shows):
        return [second for second, moment in enumerate(moments) if shows(moment)]

    assert seconds(lambda moment: moment.transfers == [(0, 1)]) == [1, 2]
    assert seconds(lambda moment: moment.queues == [1]) == [3, 4]
    assert seconds(lambda moment: moment.down[1]) == [7]
    assert seconds(lambda moment: len(moment.new_misses_m)) == [4, 5, 6]
    assert moments[9].places_m.ravel() == pytest.approx([90, 0, 50, 50], abs=0.2)
    assert moments[9].earlier_misses_m.ravel() == pytest.approx([40, 0], abs=0.2)
    assert [moments[second].clock for second in (3, 4)] == ["0 missed · 3 s", "1 missed · 4 s"]


def test_an_animation_replaces_only_its_own_kind(trace, tmp_path, monkeypatch):
    monkeypatch.setattr(animation, "FRAMES", 4)
    path, photo = tmp_path / "run.gif", tmp_path / "photo.gif"
    assert "the whole run" in animation.write_animation(trace, path)
    assert "around task 0" in animation.write_animation(trace, path, task=0)
    with Image.open(path) as written:
        assert written.n_frames == 4
        assert np.array(written.convert("RGB"))[0, 0].tolist() == [255, 255, 255]
    Image.new("P", (4, 4)).save(photo, loop=0)
    before = photo.read_bytes()
    with pytest.raises(edgelark.InputError, match="did not write it"):
        animation.write_animation(trace, photo)
    assert photo.read_bytes() == before
