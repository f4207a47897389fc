"""An idle command repeats its answer without planning, but never once that has ceased to hold."""

import json
import os
import shutil
import time
from datetime import UTC, datetime

import pytest

from gyre_assets.engine.graph import Graph
from gyre_assets.engine.planner import idle_until
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Clock
from gyre_resources.engine import receipts
from gyre_resources.engine.executor import Executor
from gyre_resources.engine.receipts import Receipt
from tests.processes import forked, wait_for
from tests.projects import commit, write
from tests.resources.engine.toys import toy

pytestmark = pytest.mark.slow

PIPELINE = """
stages:
  - {id: named, uses: shell, with: {run: echo 1, reads: [../../outside/*.txt, ../../link]}}
  - {id: anything, uses: shell, with: {run: echo 2}}
"""
COMMAND = ["run", "--json"]


@pytest.fixture(scope="module")
def template(tmp_path_factory, gyre):
    """A project that is up to date, and a copy to restore it from."""
    root = tmp_path_factory.mktemp("idle") / "root"
    project = write(root / "project", {"pipelines/p.yaml": PIPELINE, "deep/er/a": ""})
    write(root, {"outside/a.txt": "1", "one": "1", "two": "2"})
    (root / "link").symlink_to("one")
    commit(project)
    assert gyre(*COMMAND, cwd=project).returncode == 0
    return root, shutil.copytree(root, root.with_name("copy"), symlinks=True)


@pytest.fixture
def idle(template, gyre, monkeypatch):
    """The project, once a run has left a receipt, and a way to ask for that."""
    root, copy = template
    shutil.rmtree(root)
    project = shutil.copytree(copy, root, symlinks=True) / "project"
    monkeypatch.chdir(project)

    def answered():
        done = gyre(*COMMAND, env={"PYTHONPROFILEIMPORTTIME": 1})
        assert set(json.loads(done.stdout)["assets"].values()) == {"cached"}
        return "pydantic" not in done.stderr

    wait_for(answered, "a receipt")
    [path] = project.glob("var/store/receipts/*")
    receipt = Receipt(project / "var", COMMAND)
    monkeypatch.setattr(receipt, "_path", path)
    return receipt


def relink(project):
    (project.parent / "link").unlink()
    (project.parent / "link").symlink_to("two")


def rewrite_unseen(project):
    path = project.parent / "outside" / "a.txt"
    before = path.stat()
    path.write_text("2")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "a new pipeline": lambda project: write(project, {"pipelines/q.yaml": PIPELINE}),
    "a new folder of cases": lambda project: write(project, {"cases/a.yaml": ""}),
    "a new match": lambda project: write(project.parent, {"outside/b.txt": ""}),
    "an untracked file": lambda project: write(project, {"deep/er/b": ""}),
    "the same size and time": rewrite_unseen,
    "a link's target": relink,
    "a stored file": lambda project: next(project.glob("var/store/files/*/stdout.txt")).unlink(),
    "Dagster's instance": lambda project: shutil.rmtree(project / "var" / "dagster"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_voids_the_receipt(idle, template, change):
    write(template[0], {"project/var/notes.txt": "nothing reads this"})
    assert json.loads(idle.answer())["status"] == "succeeded"

    CHANGES[change](template[0] / "project")

    assert idle.answer() is None


def test_a_receipt_is_for_one_command_and_setting_and_expires(tmp_path, monkeypatch):
    monkeypatch.setattr(receipts, "has_settled", lambda signature, now_ns: True)

    def leave():
        receipt = Receipt(tmp_path, COMMAND)
        receipt.watch.start()
        receipt.leave("idle", good_for_s=10**6)

    forked(leave)

    assert Receipt(tmp_path, COMMAND).answer() == "idle"
    assert Receipt(tmp_path, [*COMMAND, "--force"]).answer() is None
    with monkeypatch.context() as patch:
        patch.setenv("GYRE_DEVICE", "gpu")
        assert Receipt(tmp_path, COMMAND).answer() is None
    later = time.time() + 10**6
    monkeypatch.setattr(time, "time", lambda: later)
    assert Receipt(tmp_path, COMMAND).answer() is None


@pytest.mark.parametrize(
    ("state", "until"),
    [("%H", "06:59:59"), ("%H:%M", "06:20:59"), ("%H:%M:%S", None)],
)
def test_a_receipt_ends_before_the_clock_makes_a_step_stale(tmp_path, state, until):
    step = toy("flaky", name="sites/a/issue", state=lambda clock: {"at": clock.now.strftime(state)})
    project, clock = Project.locate(tmp_path), Clock(datetime(2026, 3, 1, 6, 20, 30, tzinfo=UTC))
    with Executor(project, clock=clock).session() as executor:
        executor.attempt(step)

    moment = idle_until(Graph({step.name: step}), project, clock)

    assert (moment and f"{moment:%H:%M:%S}") == until
