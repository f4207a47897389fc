"""`format_1/` is a site's folder as Gyre wrote it. Never regenerate it: users have such files."""

import shutil
from pathlib import Path

import pytest

from gyre_resources.releases.audit import audit
from gyre_resources.releases.history import list_releases
from gyre_resources.releases.why import explain
from tests.releases import DAY, HOUR, START

ISSUED_AT = START + 12 * DAY + 7 * HOUR
FIRST, SECOND = "920e87e1a23ba2df", "92d8ae5786bfea51"


@pytest.fixture
def old(station):
    shutil.copytree(Path(__file__).parent / "format_1", station.folder)
    return station


def test_its_history_is_read_and_verified(old):
    assert audit(old.var, "yard") == []
    listed = list_releases(old.ledger)["releases"]
    assert [entry["release_id"] for entry in listed] == [SECOND, FIRST, "a" * 16]
    assert {"slice": "hourly.temp_c.3-6h", "from": "source:west", "to": "median"} in listed[0][
        "changes"
    ]
    assert list_releases(old.ledger, ISSUED_AT - HOUR)["current"] == FIRST


def test_its_documents_are_served_again_and_explained(old):
    document = old.serve(ISSUED_AT + DAY, ISSUED_AT)
    hour = document["hourly"][3]
    assert (document["status"], document["release_ids"]) == ("ready", [SECOND])
    assert (hour["valid_at"], hour["values"]) == ("2026-03-13T11:00:00Z", {"temp_c": 5.6755})
    assert (hour["methods"]["temp_c"], hour["quantiles"]["temp_c"]["q90"]) == ("median", 4.35)
    assert document["events"]["frost"][0]["probability"] == 0.382
    why = explain(old.site, old.var, "temp_c", 4, ISSUED_AT)
    assert (why["evaluation_id"], why["demoted"][0]["method"]) == (
        "924e5f25d5ce8f70",
        "source:west",
    )


def test_it_is_pruned_and_added_to(old):
    assert old.prune(ISSUED_AT + 90 * DAY)["kept"] == ["139e708e28447d13", "924e5f25d5ce8f70"]
    assert old.release("ridge", ISSUED_AT).approval == 3
    assert audit(old.var, "yard") == []
