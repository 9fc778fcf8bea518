"""What `edgelark view` answers, and to whom."""

import json
from http.client import HTTPConnection

import pytest
from support.scenes import crossing, serving
from typer.testing import CliRunner

from edgelark.analysis.trace.viewer import Viewer
from edgelark.cli import app
from edgelark.simcore.errors import InputError


@pytest.fixture(scope="module")
def viewer():
    with serving(crossing().trace) as found:
        yield found


def get(viewer, rest="", method="GET", secret=None, **headers):
    connection = HTTPConnection("127.0.0.1", viewer.port)
    path = f"/{viewer.secret if secret is None else secret}/{rest}"
    connection.request(method, path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    with connection.getresponse() as response:
        answer = response.status, response.read().decode(), response.headers
    connection.close()
    return answer


def test_it_listens_on_loopback_and_its_page_may_load_nothing_else(viewer):
    status, page, headers = get(viewer)
    assert viewer.server_address[0] == "127.0.0.1" and status == 200 and "whole run" in page
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert not any(name.startswith("Access-Control") for name in headers)


def test_it_explains_any_task(viewer):
    assert json.loads(get(viewer, "why?task=1")[1]) == {"why": viewer.answers.trace.why(1)}


@pytest.mark.parametrize(
    "request_",
    [
        {"secret": ""},
        {"secret": "wrong"},
        {"Host": "example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
    ],
)
def test_it_answers_no_other_page(viewer, request_):
    status, text, _ = get(viewer, "why?task=1", **request_)
    assert status == 403 and "Task" not in text


def test_it_serves_no_file_and_takes_no_change(viewer):
    assert [get(viewer, name)[0] for name in ("summary.json", "../summary.json")] == [404, 404]
    assert {get(viewer, "window", method)[0] for method in ("POST", "PUT", "DELETE")} == {501}


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("why?task=99", "no task 99"),
        ("why?task=x", "task id"),
        ("window?event=99999", "no event 99999"),
        ("window?time=nan", "time in seconds"),
        ("window", "time in seconds"),
        ("window?time=1&side=up", "The side"),
    ],
)
def test_a_bad_question_gets_its_cause(viewer, question, cause):
    status, text, _ = get(viewer, question)
    assert status == 400 and cause in json.loads(text)["error"]


def test_a_port_in_use_and_an_unknown_task_are_refused(viewer):
    with pytest.raises(InputError, match="Leave out --port"):
        Viewer(viewer.answers.trace, viewer.port)
    with pytest.raises(InputError, match="no task 99"):
        Viewer(viewer.answers.trace, task=99)


def test_the_command_prints_its_address_and_ends_on_ctrl_c(monkeypatch, request):
    def interrupted(self):
        raise KeyboardInterrupt

    monkeypatch.setattr(Viewer, "serve_forever", interrupted)
    folder = request.config.rootpath / "tests/formats/2/run"
    result = CliRunner().invoke(app, ["view", str(folder), "--no-open", "--task", "0"])
    assert result.exit_code == 0 and "http://127.0.0.1:" in result.output
