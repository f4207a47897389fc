"""The verification studies: from the project's own records, or else from those that Gyre ships."""

from collections.abc import Sequence

from markupsafe import Markup

from gyre_docs.builder.attachments import Attachments
from gyre_docs.builder.evidence import RECORDS, Entry
from gyre_docs.builder.markup import Page, badge, cards, code, count, figure, note, table, verdict
from gyre_docs.builder.provenance import is_current, mark, tick
from gyre_resources.core.steps import Json, Outcome
from gyre_resources.engine.store import read_json
from gyre_resources.verification.catalogue import STUDIES

SUBJECTS = ("verification",)
CHART = "gyre_docs.charts.verification:verification_chart"


def study_path(name: str) -> str:
    return f"studies/{name}"


def verification_pages(entries: Sequence[Entry], attachments: Attachments) -> list[Page]:
    """The suite's summary, and then each study."""
    records = {name: _best_record(name, entries) for name in STUDIES}
    checks = [check for record in records.values() if record for check in record["checks"]]
    found = [record for record in records.values() if record]
    current = sum(is_current(record, SUBJECTS) for record in found)
    suite = Page("verification", "Verification")
    suite.add(
        cards(
            [
                ("Studies passed", f"{sum(r['passed'] for r in found)} of {len(records)}", ""),
                ("Checks passed", f"{sum(c['passed'] for c in checks)} of {len(checks)}", ""),
                ("Made by the present code", f"{current} of {len(records)}", ""),
            ]
        ),
        table(
            ["study", "name", "outcome", "checks", "provenance"],
            (_summary(suite, name, record) for name, record in records.items()),
        ),
    )
    return [suite, *(_study_page(name, record, attachments) for name, record in records.items())]


def _best_record(name: str, entries: Sequence[Entry]) -> Json | None:
    """The newest that the present code made, passed or not; failing that, the newest."""
    shipped = read_json(RECORDS / "verification" / f"{name}.json") | {"shipped": True}
    own = [e.record | e.outputs for e in entries if e.record and e.step.kind == "verify"]
    candidates = [record for record in (shipped, *own) if name in record.get("studies", ())]
    if not candidates:
        return None
    best = max(
        candidates, key=lambda r: (is_current(r, SUBJECTS), "shipped" not in r, r["created_at"])
    )
    parts = {part: [x for x in best[part] if x["study"] == name] for part in ("checks", "charts")}
    return {**best, **parts, **best["studies"][name]}


def _summary(suite: Page, name: str, record: Json | None) -> list[object]:
    named = [suite.link(STUDIES[name].title, study_path(name)), code(name)]
    if record is None:
        return [*named, badge("no record", "plain"), None, None]
    current = is_current(record, SUBJECTS)
    return [*named, verdict(record["passed"]), len(record["checks"]), tick(current)]


def _study_page(name: str, record: Json | None, attachments: Attachments) -> Page:
    title, command = STUDIES[name].title, code(f"gyre verify {name}")
    page = Page(study_path(name), title, title)
    if record is None:
        page.add(note("There is no record of this study. ", command, " makes one."))
        return page
    checks, stamp = record["checks"], mark(record, SUBJECTS)
    passed = sum(check["passed"] for check in checks)
    origin = "came with Gyre" if "shipped" in record else "was made in this project"
    page.say(
        verdict(record["passed"]),
        f" {passed} of {count(len(checks), 'check')} passed. The record {origin}, and ",
        command,
        " runs the study here.",
    )
    if record["charts"]:
        shown = {part: record[part] for part in ("passed", "checks", "charts")}
        page.add(attachments.chart(page, title, shown, CHART, Outcome(shown), RECORDS) + stamp)
    page.heading("Checks", "checks")
    page.add(_checks(checks) + stamp)
    return page


def _checks(checks: Sequence[Json]) -> Markup:
    rows = [
        [c["name"], figure(c["value"], _form(c["expected"])), c["expected"], verdict(c["passed"])]
        for c in checks
    ]
    return table(["check", "measured", "expected", "verdict"], rows)


def _form(expected: str) -> str:
    """A bound needs few digits, and a published value all that it has."""
    return ".12g" if expected[:1].isdigit() or expected[:1] == "-" else ".4g"
