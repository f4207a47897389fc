import json
import os
from datetime import UTC, datetime

import pytest

from gyre_kernels.core.errors import InputError
from gyre_resources.core.project import Project
from gyre_resources.engine import digests, solver
from gyre_resources.engine.executor import Executor
from tests.processes import is_running
from tests.resources.engine.toys import toy


@pytest.fixture
def number(tmp_path):
    (tmp_path / "number.txt").write_text("2")
    return {"number": tmp_path / "number.txt"}


@pytest.fixture
def attempt(tmp_path):
    def attempt(step, force=False, **options):
        with Executor(Project(tmp_path, tmp_path / "var"), **options).session() as executor:
            return executor.attempt(step, force=force)

    return attempt


def record_of(attempt, name="stage.json"):
    store = attempt.result.folder.parents[1]
    return json.loads((store / "steps" / attempt.slot / name).read_text())


def test_a_result_is_reused_whatever_its_step_is_called(attempt, number):
    first = attempt(toy("scale", 3, number))
    second = attempt(toy("scale", 3, number, name="toys/other"))

    assert (first.status, second.status) == ("succeeded", "cached")
    assert second.result.outcome == first.result.outcome
    assert second.result.provenance == first.result.provenance | {"cache_hit": True}


def test_bytes_count_and_times_do_not(attempt, number, monkeypatch):
    monkeypatch.setattr(digests, "WORTH_SAVING_BYTES", 0)
    monkeypatch.setattr(digests, "has_settled", lambda signature, now_ns: True)
    step, path = toy("scale", 3, number), number["number"]
    os.utime(path, (1000, 1000))
    attempt(step)

    path.write_text("4")
    os.utime(path, (1000, 1000))
    assert attempt(step).result.outcome.outputs == {"value": 12}
    path.write_text("2")
    assert attempt(step).status == "cached"


def test_stamps_are_no_part_of_the_data_version(attempt, number):
    first, forced = (attempt(toy("scale", 3, number), force=True).result for _ in range(2))

    assert first.outcome.stamps != forced.outcome.stamps
    assert first.data_version == forced.data_version


@pytest.mark.parametrize(
    "harm",
    [
        lambda file, record: file.unlink(),
        lambda file, record: file.write_text("7"),
        lambda file, record: file.with_name("stray.txt").touch(),
        lambda file, record: record.write_text(record.read_text()[:100]),
        lambda file, record: record.write_text(record.read_text().replace('ue": 6', 'ue": 7')),
    ],
    ids=["file deleted", "file edited", "file added", "record cut short", "record edited"],
)
def test_a_damaged_result_is_made_again(attempt, number, tmp_path, harm):
    first = attempt(toy("scale", 3, number))
    harm(first.result.folder / "value.txt", tmp_path / "var/store/steps" / first.key / "stage.json")

    second = attempt(toy("scale", 3, number))

    assert "damaged" in second.reasons[0]
    assert second.result.outcome.outputs == {"value": 6}
    assert [path.read_text() for path in second.result.folder.iterdir()] == ["6"]


def test_after_a_failure_the_earlier_success_is_not_reused(attempt, tmp_path):
    attempt(toy("flaky"))
    (tmp_path / "var/fault").touch()
    failed = attempt(toy("flaky"), force=True)
    record = json.loads((tmp_path / "var/store/steps" / failed.key / "stage.json").read_text())
    (tmp_path / "var/fault").unlink()

    assert record["status"] == "failed"
    assert "ZeroDivisionError: on purpose" in record["error"]
    assert attempt(toy("flaky")).reasons == ["it failed last time"]


def test_a_file_edited_during_a_step_leaves_it_uncached_even_if_put_back(attempt, number):
    os.utime(number["number"], (1000, 1000))
    said = []

    first = attempt(toy("meddle", 1, number), progress=said.append)

    record = record_of(first)
    assert (record["key"], record["code_changed"]) == (None, True)
    assert record["revision_after"]
    assert "not cached" in said[0]
    assert attempt(toy("meddle", 1, number)).status == "succeeded"


def test_the_clock_is_an_input_of_the_steps_that_read_it(attempt, number, monkeypatch):
    step = toy("scale", 1, number, state=lambda clock: {"day": str(clock.now.date())})
    seen = []
    for now in ("2026-03-01T06:00Z", "2026-03-01T18:00Z", "2026-03-02T01:00+00:00"):
        monkeypatch.setenv("GYRE_NOW", now)
        seen.append(attempt(step))

    assert [each.status for each in seen] == ["succeeded", "cached", "succeeded"]
    assert seen[2].reasons == ["state day changed from '2026-03-01' to '2026-03-02'"]
    assert record_of(seen[2])["clock_overridden"]
    assert record_of(seen[2])["created_at"] == datetime(2026, 3, 2, 1, tzinfo=UTC).isoformat()


def test_records_say_what_made_them(attempt, number):
    done = attempt(toy("scale", 3, number, record="result.json"))
    stage, result = record_of(done), record_of(done, "result.json")

    for name in ("format_version", "gyre_version", "revision", "device", "duration_s", "key"):
        assert stage[name] == result[name]
        assert stage[name]
    assert (stage["type"], stage["status"]) == ("toy", "succeeded")
    assert (stage["inputs"], stage["outputs"], result["value"]) == ({"factor": 3}, {"value": 6}, 6)


def test_an_isolated_step_gives_the_same_from_another_process(attempt, number):
    here = attempt(toy("scale", 3, number)).result
    apart = attempt(toy("scale", 3, number, isolated=True), force=True).result

    assert apart.outcome.stamps["pid"] != os.getpid()
    assert (apart.key, apart.data_version) == (here.key, here.data_version)


def test_a_killed_subprocess_fails_its_step(attempt):
    assert "signal 9" in attempt(toy("die", isolated=True)).trouble


def test_an_interrupt_ends_the_subprocess_and_records_nothing(attempt, tmp_path):
    def interrupt(pid):
        raise KeyboardInterrupt(pid)

    with pytest.raises(KeyboardInterrupt) as interruption:
        attempt(toy("linger", isolated=True), progress=interrupt)

    assert not is_running(int(interruption.value.args[0]))
    assert not list(tmp_path.glob("var/store/steps/*"))


def test_the_device_is_part_of_the_key(attempt, number, monkeypatch):
    monkeypatch.setattr(solver, "find_spec", lambda name: True)
    monkeypatch.setattr(solver, "call_isolated", lambda *arguments: "")
    step = toy("scale", 1, number, device="auto")

    on_cpu, on_gpu = attempt(step, device="cpu"), attempt(step)

    assert [each.result.provenance["device"] for each in (on_cpu, on_gpu)] == ["cpu", "gpu"]
    assert on_gpu.reasons == ["device changed from 'cpu' to 'gpu'"]


def test_a_gpu_that_disagrees_with_the_cpu_is_not_used(attempt, number, monkeypatch):
    monkeypatch.setattr(solver, "find_spec", lambda name: True)
    monkeypatch.setattr(solver, "call_isolated", lambda *arguments: "it disagrees")
    step = toy("scale", 1, number, device="auto")

    assert attempt(step).result.provenance["device"] == "cpu"
    assert isinstance(attempt(step, device="gpu").error, InputError)
