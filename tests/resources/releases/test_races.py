import json
import subprocess
import sys
from contextlib import ExitStack
from subprocess import PIPE

import pytest

from gyre_resources.releases.audit import audit
from tests.conftest import CHECKOUT
from tests.processes import PATIENCE_S, environment
from tests.releases import Station, methods_of


@pytest.mark.slow
def test_eight_processes_at_once_lose_no_event_and_serve_no_torn_document(tmp_path):
    station = Station.create(tmp_path / "project")
    spent = station.backtest("ridge")
    command = [sys.executable, "-m", "tests.resources.releases.racer", str(station.root)]
    options = {"cwd": CHECKOUT, "env": environment({"POLARS_MAX_THREADS": 1}), "text": True}
    with ExitStack() as stack:
        racers = [
            stack.enter_context(
                subprocess.Popen([*command, str(n)], stdin=PIPE, stdout=PIPE, **options)
            )
            for n in range(8)
        ]
        for racer in racers:
            stack.callback(racer.kill)
        assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 8
        for racer in racers:
            print(file=racer.stdin, flush=True)
        reports = [json.loads(racer.communicate(timeout=PATIENCE_S)[0]) for racer in racers]

    promotions, documents, prunings = zip(
        *(turn for turns in reports for turn in turns), strict=True
    )
    assert [promotion["error"] for promotion in promotions] == [None] * 32
    approved = [(p["approval"], p["release_id"]) for p in promotions if p["outcome"] != "unchanged"]
    snapshot = station.ledger.snapshot()
    assert sorted(approved)[::-1] == [
        (a.approval.sequence, a.release.id) for a in snapshot.history()
    ]
    assert len(approved) >= 4

    for document in documents:
        assert document == next(d for d in documents if d["issued_at"] == document["issued_at"])
        release = snapshot.release(snapshot.approval(document["approval"]).release_id)
        assert methods_of(document) == {
            choice.method for choice in release.content.choices.values()
        }
    assert [run for pruning in prunings for run in pruning["deleted"]] == [spent.id]
    assert [pruning["diagnostics"] for pruning in prunings] == [[]] * 32
    assert audit(station.var, "yard") == []
