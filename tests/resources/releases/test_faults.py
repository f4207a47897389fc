"""Crashes, full disks and damaged files."""

import errno
import os
import shutil
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from gyre_resources.releases.audit import audit
from gyre_resources.releases.history import import_releases
from tests.releases import DAY, NOW, Station
from tests.resources.releases.test_pruning import legacy

TODAY = NOW + 2 * DAY
OPERATIONS = {
    "promote": lambda station: station.promote(TODAY),
    "serve": lambda station: station.serve(TODAY),
    "prune": lambda station: station.prune(TODAY),
}
CHANGES = [(os, name) for name in ("fsync", "link", "replace", "unlink", "mkdir")]
CHANGES += [(Path, "write_bytes"), (Path, "touch")]


@pytest.fixture
def busy(station, tmp_path):
    """A promotion, a forecast and a pruning are all due, and each kind of file is there."""
    station.release("ridge")
    station.backtest("ridge", NOW + DAY)
    station.backtest("median", TODAY)
    station.serve(TODAY.replace(hour=1))
    import_releases(station.ledger, [legacy(tmp_path, "a" * 16, NOW, "unknown")])
    return station


@contextmanager
def intercepted(interrupt):
    """Calls `interrupt` before each change to the disk, and again halfway through each write."""
    inside = []

    def wrap(name, call):
        def wrapped(*arguments, **options):
            if not inside:
                inside.append(name)
                try:
                    interrupt(name, arguments)
                    if name == "write_bytes":
                        call(arguments[0], arguments[1][: len(arguments[1]) // 2])
                        interrupt("half a write", arguments)
                finally:
                    inside.clear()
            return call(*arguments, **options)

        return wrapped

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in CHANGES:
            patch.setattr(owner, name, wrap(name, getattr(owner, name)))
        yield


def copy(station, folder):
    return Station(Path(shutil.copytree(station.root, folder)))


def state(station):
    """What a reader can see."""
    current = station.ledger.snapshot().current
    document = station.served.has(TODAY) and station.served.rows(TODAY).rows()
    scores = sorted(station.files("scores/*.json"))
    return current.release.id, current.approval.sequence, document, scores


def assert_recovers(station, operation, old, new):
    assert audit(station.var, "yard") == []
    assert state(station) in (old, new)
    operation(station)
    assert state(station) == new
    assert len(station.files("scores/*.parquet")) == len(new[-1])


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_a_crash_at_any_change_leaves_the_old_state_or_the_new(busy, tmp_path, operation):
    old, wrecks = state(busy), []
    # A killed process tidies nothing, so it leaves exactly what was on disk at that instant.
    with intercepted(lambda *_: wrecks.append(copy(busy, tmp_path / f"wreck-{len(wrecks)}"))):
        operation(busy)
    new = state(busy)
    assert new != old
    assert len(wrecks) >= 3
    for wreck in wrecks:
        assert_recovers(wreck, operation, old, new)


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_a_disk_that_fills_at_any_change_leaves_the_old_state_or_the_new(busy, tmp_path, operation):
    old, changes, whole = state(busy), [], copy(busy, tmp_path / "whole")
    with intercepted(lambda name, _: changes.append(name)):
        operation(whole)
    for room in range(len(changes)):
        station, made = copy(busy, tmp_path / f"full-{room}"), count()

        def fill(name, _, room=room, made=made):
            if next(made) >= room and name != "unlink":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with intercepted(fill), suppress(OSError):
            operation(station)
        assert not station.files("**/*.tmp")
        assert_recovers(station, operation, old, state(whole))


def test_content_is_on_disk_before_its_name_and_a_release_before_its_event(busy):
    changes = []

    def note(name, arguments):
        if name in ("fsync", "link"):
            changes.append(Path(arguments[1]).parent.name if name == "link" else "sync")

    with intercepted(note):
        busy.promote(TODAY)
    assert changes[:6] == ["sync", "releases", "sync", "sync", "events", "sync"]


@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_truncating_any_one_file_gives_a_typed_diagnostic_and_no_deletion(busy, share):
    busy.promote(TODAY)
    files = {name: data for name, data in busy.files().items() if data and name.parts[0] != "cache"}
    assert {name.parts[0] for name in files} == {"ledger", "scores", "served", "maintenance"}
    for name, content in files.items():
        (busy.folder / name).write_bytes(content[: int(share * len(content))])
        before, refusal = busy.files(), busy.prune(TODAY)
        assert [(d["kind"].split("_")[0], d["place"]) for d in refusal["diagnostics"]] == [
            ("unreadable", str(busy.folder / name))
        ]
        assert busy.files() == before
        (busy.folder / name).write_bytes(content)
    assert busy.prune(TODAY)["deleted"]


def test_a_truncated_cache_changes_no_forecast(busy, tmp_path):
    intact = copy(busy, tmp_path / "intact")
    assert busy.files("cache/**/*")
    for name, content in busy.files("cache/**/*").items():
        (busy.folder / name).write_bytes(content[: len(content) // 2])
    assert busy.serve(TODAY) == intact.serve(TODAY)
