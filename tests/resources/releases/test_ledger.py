import errno
import json
from datetime import timedelta

import pytest
from filelock import FileLock, Timeout

from gyre_kernels.releases.diagnostics import LedgerError
from gyre_resources.core.steps import Clock
from gyre_resources.releases import ledger, promotion
from gyre_resources.releases.audit import audit
from gyre_resources.releases.history import list_releases
from tests.releases import DAY, HOUR, NOW, at, methods_of


def rewrite(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def event(station, sequence):
    return station.ledger.events / f"{sequence:08}.json"


def current(station, cutoff=None):
    approved = station.ledger.snapshot(cutoff).current
    return approved and approved.release.id


def kinds(station):
    return [diagnostic["kind"] for diagnostic in audit(station.var, "yard")]


def test_too_little_evidence_is_pending_and_no_error(station):
    assert "not been backtested" in station.promote().reason
    station.backtest("ridge", status="pending")
    done = station.promote()
    assert (done.outcome, done.release_id, done.error) == ("pending", None, None)


def test_a_night_of_new_data_with_the_same_winners_writes_no_event(station):
    first = station.release("ridge")
    before = station.files("ledger/**/*")
    again = station.release("ridge", NOW + DAY)
    assert (again.outcome, again.release_id) == ("unchanged", first.release_id)
    assert station.files("ledger/**/*") == before


def test_content_that_returns_is_reapproved_and_listed_by_approval(station):
    winners = ("ridge", "median", "ridge")
    done = [station.release(winner, NOW + n * HOUR) for n, winner in enumerate(winners)]
    assert [each.outcome for each in done] == ["approved", "approved", "reapproved"]
    assert done[0].release_id == done[2].release_id != done[1].release_id
    newest, *older = list_releases(station.ledger)["releases"]
    assert (newest["approval"], len(older)) == (3, 2)
    assert newest["published_at"] == NOW.isoformat()
    assert newest["approved_at"] == (NOW + 2 * HOUR).isoformat()
    assert {(c["from"], c["to"]) for c in newest["changes"]} == {("median", "ridge")}


def test_a_backtest_of_some_variables_does_not_hide_the_others(station):
    station.backtest("ridge")
    station.backtest("median", variables=("dew_point_c",))
    elected = {(row["slice"].split(".")[1], row["method"]) for row in station.promote().slices}
    assert elected == {("temp_c", "ridge"), ("dew_point_c", "median")}


def test_synthetic_evidence_earns_nothing(station):
    run = station.backtest("ridge", kind="synthetic")
    assert station.promote().outcome == station.promote(NOW, run).outcome == "pending"
    assert current(station) is None


def test_published_content_is_unseen_until_an_event_names_it(station):
    first = station.release("ridge")
    second = station.release("median")
    for path in station.ledger.events.glob("00000002.*"):
        path.unlink()
    rewrite(station.ledger.releases / f"{second.release_id}.json", approval_required=False)
    assert station.serve()["release_ids"] == [first.release_id]
    assert station.promote().outcome == "approved"


def test_a_clock_set_back_revives_nothing_and_an_event_in_the_future_is_current(station):
    first = station.release("ridge", NOW + 5 * HOUR)
    second = station.release("median", NOW)
    assert station.serve(NOW - HOUR)["release_ids"] == [second.release_id]
    approval = station.ledger.read_approval(2)
    assert (approval.approved_at, approval.visible_at) == (NOW, NOW + 5 * HOUR)
    assert current(station, NOW + 4 * HOUR) is None
    assert current(station, NOW + 5 * HOUR) == second.release_id != first.release_id


def test_visibility_is_derived_in_sequence_where_it_is_absent(station):
    station.release("ridge", NOW + 5 * HOUR)
    station.release("median", NOW + 6 * HOUR)
    assert station.release("ridge", NOW).outcome == "reapproved"
    recorded = list_releases(station.ledger)
    for sequence in (1, 2, 3):
        rewrite(event(station, sequence), visible_at=None, added_later={"unknown": 1})
    assert list_releases(station.ledger) == recorded
    assert kinds(station) == []


def test_an_approval_is_dated_at_its_commit(station, monkeypatch):
    station.backtest("ridge")
    monkeypatch.setenv("GYRE_NOW", (NOW + timedelta(minutes=9)).isoformat())
    promotion.promote(station.site, station.var, Clock(NOW))
    assert station.ledger.read_approval(1).approved_at == NOW + timedelta(minutes=9)


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({"approved_at": "2026-03-03T07:00:00"}, "invalid_clock"),
        ({"approved_at": "yesterday"}, "invalid_clock"),
        ({"approved_at": 1772521200}, "invalid_clock"),
        ({"visible_at": "9999-12-31T23:00:00-05:00"}, "invalid_clock"),
        ({"release_id": "../../elsewhere"}, "invalid_id"),
        ({"release_id": "0" * 16}, "unreadable_release"),
        ({"sequence": 7}, "invalid_id"),
        ({"format": 2}, "newer_format"),
    ],
)
def test_a_damaged_newest_event_puts_no_older_release_back(station, change, kind):
    station.release("ridge")
    station.release("median")
    rewrite(event(station, 2), **change)
    document = station.serve()
    assert (document["status"], methods_of(document)) == ("degraded", {"equal_weight"})
    assert "cannot be verified" in document["reason"]
    assert kinds(station) == [d["kind"] for d in document["diagnostics"]] == [kind]
    assert station.release("ridge").failure.diagnostic["kind"] == kind


def test_an_edited_release_no_longer_answers_to_its_name(station):
    path = station.ledger.releases / f"{station.release('ridge').release_id}.json"
    path.write_text(path.read_text().replace('"method": "ridge"', '"method": "median"'))
    assert kinds(station) == ["invalid_id"]
    assert station.serve()["status"] == "degraded"


@pytest.mark.parametrize("lost", [1, 2])
def test_a_lost_event_is_reported(station, lost):
    station.release("ridge")
    station.release("median")
    station.serve()
    event(station, lost).unlink()
    assert kinds(station) == ["missing_event"]


def test_a_lost_newest_event_puts_no_older_release_back(station):
    station.release("ridge")
    station.release("median")
    event(station, 2).unlink()
    assert station.serve()["diagnostics"][0]["kind"] == "missing_event"
    assert station.release("source:north").failure.diagnostic["kind"] == "missing_event"


def test_a_folder_that_cannot_be_listed_is_not_an_empty_one(station):
    station.ledger.folder.mkdir(parents=True)
    station.ledger.events.write_text("")
    assert kinds(station) == ["unlistable_folder"]
    assert "cannot be verified" in station.serve()["reason"]


def test_a_writer_that_ignored_the_lock_loses_no_event(station):
    stale = station.ledger.snapshot()
    done = station.release("ridge")
    with pytest.raises(LedgerError, match="stale_snapshot"):
        station.ledger.approve(stale, done.decision.standing, lambda: at(NOW))
    assert station.ledger.sequence() == 1


def test_one_lock_spans_election_and_commit_and_telemetry_comes_after(station, monkeypatch):
    held = []

    def watch(module, name):
        call = getattr(module, name)

        def watched(*arguments, **options):
            try:
                with FileLock(station.ledger.folder / "lock", blocking=False):
                    held.append(False)
            except Timeout:
                held.append(True)
            return call(*arguments, **options)

        monkeypatch.setattr(module, name, watched)

    watch(promotion, "decide")
    watch(ledger, "write_json")
    watch(promotion, "write_json")
    station.release("ridge")
    assert held == [True, True, True, False]


def test_a_failed_product_keeps_its_choices_and_holds_up_no_other(station):
    station.backtest("ridge", product="daily")
    station.release("ridge")
    station.backtest("median", NOW + DAY, "daily", status="failed", failure="out of memory")
    done = station.release("median", NOW + DAY)
    assert (done.outcome, done.error.diagnostic["kind"]) == ("approved", "evaluation_failed")
    document = station.serve(NOW + DAY)
    assert (methods_of(document), methods_of(document, "daily")) == ({"median"}, {"ridge"})


def test_a_failed_publication_is_reported_with_each_products_detail(station, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    station.backtest("ridge", product="daily", status="failed", failure="out of memory")
    monkeypatch.setattr(ledger, "write_json", full)
    done = station.release("ridge")
    assert done.error.diagnostic["kind"] == "evaluation_failed"
    (record,) = map(json.loads, station.files("maintenance/*").values())
    rows = {row["product"]: row for row in record["products"]}
    assert [row["status"] for row in rows.values()] == ["unrequested", "completed", "failed"]
    details = json.loads(rows["daily"]["failure_details_json"])
    assert details["evaluation"] == "out of memory"
    assert details["promotion"]["kind"] == "publication_failed"
    assert record["slices"][0]["gate"]["verdict"] == "too_early"
