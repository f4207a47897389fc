import json

import pytest

from gyre_kernels.core.errors import InputError
from gyre_resources.releases.audit import audit
from gyre_resources.releases.history import import_releases, list_releases
from gyre_resources.releases.pruning import prune
from tests.releases import DAY, HOUR, NOW

LATER = NOW + 40 * DAY


@pytest.fixture
def runs(station):
    """Of a superseded release, of no release, of the current one, and the newest."""
    made = []
    for day, winner in enumerate(["ridge", "ridge", "median", "median"]):
        made.append(station.backtest(winner, NOW + day * DAY).id)
        station.promote(NOW + day * DAY)
    return made


def test_it_keeps_what_a_release_current_in_the_last_30_days_cites(station, runs):
    assert prune(station.var, "yard", LATER, dry_run=True)["deleted"] == runs[:2]
    assert station.prune(NOW + 32 * DAY - HOUR)["deleted"] == [runs[1]]
    assert station.prune(NOW + 32 * DAY + HOUR)["deleted"] == [runs[0]]


def test_it_deletes_nothing_but_scores(station, runs):
    station.serve(NOW + 3 * DAY)
    before = station.files()
    station.prune(LATER)
    gone = before.keys() - station.files().keys()
    assert (len(gone), {path.parent.name for path in gone}) == (4, {"scores"})
    assert audit(station.var, "yard") == []


def test_the_pointer_protects_evidence_until_it_is_explicitly_empty(station, runs):
    station.serve(NOW + 3 * DAY, NOW + HOUR)
    assert runs[0] in station.prune(LATER)["kept"]
    station.served.pointer_path.write_text('{"release_ids": []}')
    assert station.prune(LATER)["deleted"] == [runs[0]]


def test_without_a_pointer_recent_documents_protect_evidence(station):
    first = station.backtest("ridge")
    station.promote()
    station.serve(NOW + 4 * DAY)
    station.release("median", NOW + DAY)
    station.served.pointer_path.unlink()
    assert first.id in station.prune(NOW + 33 * DAY)["kept"]
    assert first.id in station.prune(NOW + 35 * DAY)["deleted"]


def test_a_pointer_that_leads_nowhere_is_not_absent(station, runs):
    station.served.folder.mkdir()
    station.served.pointer_path.symlink_to("unmounted/active.json")
    assert station.prune(LATER)["diagnostics"][0]["kind"] == "unreadable_pointer"


def test_a_document_of_uncertain_age_stops_pruning_and_not_serving(station, runs):
    station.serve(NOW + 3 * DAY)
    path = station.served.path(NOW + 3 * DAY)
    path.rename(path.with_stem("copy"))
    assert station.prune(NOW + 4 * DAY)["diagnostics"][0]["kind"] == "invalid_clock"
    assert station.serve(NOW + 3 * DAY)["status"] == "ready"


def legacy(folder, release_id, promoted_at, evaluation_id, **more):
    selection = {"method_id": "ridge", "evaluation_id": evaluation_id, "n": 40, "mae": 1.2}
    fields = {
        "release_id": release_id,
        "promoted_at": promoted_at.isoformat(),
        "dataset_fingerprint": "theirs",
        "selections": {"hourly.temp_c.1-3h": selection},
    }
    (path := folder / f"{release_id}.json").write_text(json.dumps(fields | more))
    return path


def test_imported_releases_are_history_that_any_approval_outranks(station, tmp_path):
    legacy(tmp_path, "a" * 16, NOW + DAY, "unknown")
    legacy(tmp_path, "b" * 16, NOW - DAY, "known")
    assert len(import_releases(station.ledger, [tmp_path])["imported"]) == 2
    assert import_releases(station.ledger, [tmp_path])["imported"] == []
    assert station.serve()["status"] == "degraded"

    ours = station.release("median").release_id
    listed = list_releases(station.ledger)["releases"]
    assert [entry["release_id"] for entry in listed] == [ours, "a" * 16, "b" * 16]
    assert [entry["evaluation_ids"] for entry in listed[1:]] == [[], ["known"]]
    earlier = list_releases(station.ledger, NOW - HOUR)
    assert (earlier["current"], [e["release_id"] for e in earlier["releases"]]) == (
        None,
        ["b" * 16],
    )


def test_an_imported_choice_borrows_no_context_yet_protects_its_evaluation(station, tmp_path):
    cited = station.backtest("ridge")
    station.backtest("ridge", NOW + DAY)
    import_releases(station.ledger, [legacy(tmp_path, "a" * 16, NOW, cited.id)])
    (choice,) = list_releases(station.ledger)["releases"][0]["choices"].values()
    assert (choice["legacy_context_missing"], choice["dataset"]) == (True, "theirs")
    assert choice["context_id"] is choice["training_cutoff"] is None
    assert cited.id in station.prune(LATER)["kept"]


@pytest.mark.parametrize("fault", [{"selections": 3}, {"approval_required": True}])
def test_one_bad_file_imports_none(station, tmp_path, fault):
    legacy(tmp_path, "a" * 16, NOW, "known")
    legacy(tmp_path, "b" * 16, NOW, "known", **fault)
    with pytest.raises(InputError, match="not a release file"):
        import_releases(station.ledger, [tmp_path])
    assert list_releases(station.ledger)["releases"] == []


def test_real_files_of_both_versions_are_imported(station, shared_data):
    folder = shared_data / "peer-releases"
    import_releases(station.ledger, [folder])
    listed = list_releases(station.ledger)["releases"]
    assert len(listed) == 2
    for entry in listed:
        written = json.loads((folder / f"{entry['release_id']}.json").read_text())
        methods = {
            name: selection["method_id"] for name, selection in written["selections"].items()
        }
        assert {name: choice["method"] for name, choice in entry["choices"].items()} == methods
        assert entry["approved_at"] == written["promoted_at"]
    assert station.serve()["status"] == "degraded"
