import json
import resource
import signal
import subprocess
import sys
import threading

import pytest

from tests.conftest import CHECKOUT
from tests.processes import is_running, started_gyre, wait_for
from tests.projects import attempt_all, statuses, write

pytestmark = pytest.mark.slow

PIPELINE = """
params: {x: 1}
stages:
  - {id: make, uses: shell, with: {run: 'seq ${params.x} > "$GYRE_OUT/n"', reads: [], cwd: .}}
  - {id: use, uses: shell, with: {run: 'cat ${stages.make.outputs.out}/n', reads: [], cwd: .}}
"""
# Its second stage says that it has started, and waits until it is let go.
PATIENT = """
stages:
  - {id: quick, uses: shell, with: {run: echo 1, reads: []}}
  - id: slow
    uses: shell
    needs: quick
    with: {run: "echo $$ >> started; until [ -e go ]; do sleep 0.1; done; echo 2", reads: []}
"""


@pytest.mark.parametrize("mishap", ["kill", "full"])
def test_a_mishap_at_any_moment_loses_nothing_and_leaves_no_false_success(tmp_path, mishap):
    write(tmp_path, {"pipelines/p.yaml": PIPELINE})
    command = [sys.executable, "-m", "tests.assets.engine.mishaps", tmp_path, mishap, "30"]

    unharmed, *trials = json.loads(subprocess.check_output(command, cwd=CHECKOUT))

    right = unharmed["hit"]["results"]
    assert right["use"][0]["stdout"] == "1\n2"
    for trial in trials:
        claimed = trial["hit"]["results"] if trial["hit"] else {}
        assert claimed != right
        assert all(claimed[name] == right[name] for name in claimed)
        assert trial["earlier"] == unharmed["earlier"]
        assert not trial["earlier"]["ran"]
        assert trial["later"]["results"] == right
        assert not claimed.keys() & set(trial["later"]["ran"])
    assert {len(trial["later"]["ran"]) for trial in trials} >= {1, 2}


def test_a_write_that_the_kernel_cuts_short_fails_the_stage(tmp_path):
    write(tmp_path, {"pipelines/p.yaml": PIPELINE})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    script = (
        "import pathlib, resource, sys; from tests.projects import *;"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, (500, {limits[1]}));"
        "print(attempt_all(pathlib.Path(sys.argv[1]))['make'].trouble)"
    )

    said = subprocess.check_output([sys.executable, "-Bc", script, tmp_path], cwd=CHECKOUT)

    assert b"cannot store its result" in said
    assert set(statuses(attempt_all(tmp_path)).values()) == {"succeeded"}


def test_two_runs_take_turns_and_the_second_finds_the_result(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"pipelines/p.yaml": PATIENT}))
    said, runs = [], []
    threads = [
        threading.Thread(target=lambda: runs.append(attempt_all(tmp_path, progress=said.append)))
        for _ in range(2)
    ]
    for thread in threads:
        thread.start()
    try:
        wait_for(lambda: any("slow: waiting for another run" in line for line in said))
    finally:
        (tmp_path / "go").touch()
    for thread in threads:
        thread.join()

    assert sorted(run["slow"].status for run in runs) == ["cached", "succeeded"]
    assert len((tmp_path / "started").read_text().split()) == 1


def test_the_command_survives_kill_and_ctrl_c_and_two_of_it_share_the_work(tmp_path):
    write(tmp_path, {"pipelines/p.yaml": PATIENT, "started": ""})

    def started():
        return list(map(int, (tmp_path / "started").read_text().split()))

    for count, (blow, status) in enumerate([(signal.SIGKILL, -9), (signal.SIGINT, 130)], start=1):
        with started_gyre("run", cwd=tmp_path) as run:
            wait_for(lambda: len(started()) == count or run.poll() is not None)  # noqa: B023
            run.send_signal(blow)
            _, errors = run.communicate()
            assert run.returncode == status, errors
            assert "Traceback" not in errors
            wait_for(lambda: not is_running(started()[-1]), "the stage's process to end")

    with (
        started_gyre("run", "--json", cwd=tmp_path) as first,
        started_gyre("run", "--json", cwd=tmp_path) as second,
    ):
        wait_for(lambda: len(started()) == 3)
        (tmp_path / "go").touch()
        answers = [json.loads(run.communicate()[0])["assets"] for run in (first, second)]

    assert {answer["pipelines/p/quick"] for answer in answers} == {"cached"}
    assert sorted(answer["pipelines/p/slow"] for answer in answers) == ["cached", "succeeded"]
    assert len(started()) == 3
