"""The queue: limits, cancelling and restarts."""

import pytest

from tests.processes import is_running, wait_for
from tests.service.servers import create_project, serving

pytestmark = pytest.mark.slow

WAITS, SHELL = "/pipelines/waits/runs", {"GYRE_PIPELINES_ALLOW_SHELL": 1}


@pytest.fixture
def root(tmp_path):
    return create_project(tmp_path / "project").root


def commands_started(root, count):
    log = root / "started"
    wait_for(lambda: log.exists() and log.read_text().count("\n") >= count, "the command")
    return log.read_text().split()


def test_a_full_queue_refuses_and_cancelling_ends_the_command(root):
    with serving(root, "--workers", 1, "--queue", 1, **SHELL) as api:
        running = api.submit(WAITS, {})
        (pid,) = commands_started(root, 1)
        queued = api.submit("/jobs/solve", {"case": "pipe"})

        refused = api.ask("/jobs/solve", {"case": "pipe"})

        assert (refused.status_code, refused.headers["retry-after"]) == (429, "10")
        for job in (queued, running):
            assert api.delete(f"/api/v1/jobs/{job}").json()["status"] == "cancelled"
        wait_for(lambda: not is_running(pid), "the command to end")
        assert api.result("/jobs/solve", {"case": "pipe"})["outputs"]["drop"] == pytest.approx(1.6)


def test_a_job_is_stopped_at_the_time_limit(root):
    with serving(root, "--job-time", 1, **SHELL) as api:
        job = api.finished(api.submit(WAITS, {}))

    assert job["status"] == "failed"
    assert "limit of 1 s" in job["error"]["problem"]


def test_jobs_survive_a_kill_of_the_service(root):
    with serving(root, "--workers", 1, **SHELL) as api:
        done = api.finished(api.submit("/jobs/solve", {"case": "pipe"}))["id"]
        running, queued = api.submit(WAITS, {}), api.submit("/pipelines/study/runs", {})
        (pid,) = commands_started(root, 1)
        api.process.kill()
        wait_for(lambda: not is_running(pid), "the command to end with the service")
    (root / "go").touch()

    with serving(root, "--workers", 1, **SHELL) as api:
        assert {api.finished(job)["status"] for job in (done, running, queued)} == {"succeeded"}
        assert api.read(f"/jobs/{done}/result")["outputs"]["drop"] == pytest.approx(1.6)
