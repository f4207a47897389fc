"""Promotions, the ledger and the evidence for a value, for a person."""

from collections import Counter
from itertools import groupby

from gyre.cli.shared import table
from gyre_kernels.forecast.catalogue import BUCKETS
from gyre_kernels.releases.records import Json, slice_of

_OUTCOMES = {
    "approved": "Approved release {release_id} (approval {approval}).",
    "reapproved": "Approved release {release_id} again (approval {approval}).",
    "unchanged": "Unchanged: release {release_id} stays in service.",
    "would_approve": "A new release would be approved.",
    "pending": "Pending: {reason}.",
    "failed": "The promotion failed.",
}


def promotion_text(promotion: Json) -> str:
    lines = [_OUTCOMES[promotion["outcome"]].format_map(promotion)]
    served: dict[tuple[str, str], dict[str, str]] = {}
    for row in promotion["slices"]:
        product, variable, bucket = slice_of(row["slice"])
        served.setdefault((product, variable), {})[bucket] = row["method"]
        if (gate := row["gate"])["verdict"] == "fail":
            lines.append(
                f"{row['slice']}: {gate['method']} failed the live gate ({_number(gate['error'])} "
                f"against {_number(gate['yardstick_error'])}); {row['method']} serves."
            )
    if served and promotion["outcome"] != "failed":
        rows = [(*key, _by_lead(key[0], methods)) for key, methods in served.items()]
        lines += ["", table([("product", "variable", "methods, from each lead on"), *rows])]
    return "\n".join(lines)


def why_text(answer: Json) -> str:
    facts = [("slice", answer["slice"]), ("method", answer["method"])]
    if answer["value"] is not None:
        times = f"for {answer['valid_at']}, issued {answer['issued_at']}"
        facts.insert(0, ("value", f"{answer['value']:g} {times}"))
    if not answer["release_id"]:
        return table([*facts, ("release", f"none: {answer['note']}")])
    if answer["elected"] != answer["method"]:
        facts.append(("elected", f"{answer['elected']}, which gave no forecast for this value"))
    superseded = "" if answer["is_current"] else ", since superseded"
    facts += [
        ("release", answer["release_id"] + superseded),
        ("approval", f"{answer['approval']}, at {answer['approved_at']}"),
        ("evaluation", f"{answer['evaluation_id']}, on {answer['cases']} cases"),
        ("dataset", f"{answer['dataset']}, up to {answer['training_cutoff']}"),
        ("p-value", f"{_number(answer['p_value'])}, of being no better than the references"),
        ("runner-up", answer["runner_up"] or "none"),
        *(("demoted", f"{d['method']}, at {d['since']}") for d in answer["demoted"]),
        ("scores", answer["scores_file"] or "pruned"),
    ]
    ranking = sorted(answer["scores"].items(), key=lambda item: item[1])
    losses = table([("method", "mean loss"), *((m, _number(loss)) for m, loss in ranking)])
    return f"{table(facts)}\n\n{losses}"


def history_text(history: Json) -> str:
    if not history["releases"]:
        return "No release has been approved."
    header = ("approval", "release", "outcome", "published", "approved", "slices changed")
    rows = [
        (
            entry["approval"] or "",
            entry["release_id"],
            entry["outcome"],
            *(entry[clock][:16].replace("T", " ") for clock in ("published_at", "approved_at")),
            f"{len(entry['changes'])} of {len(entry['choices'])}",
        )
        for entry in history["releases"]
    ]
    return (
        f"{table([header, *rows])}\nTimes are in UTC. In service: {history['current'] or 'none'}."
    )


def skill_text(skill: Json) -> str:
    if not skill["slices"]:
        return "No release is in service under the present code and settings."
    columns = ("promised", "error", "yardstick_error")
    rows = [
        (
            row["slice"],
            row["method"],
            row["cases"],
            *(_number(row[c]) for c in columns),
            row["verdict"],
        )
        for row in skill["slices"]
    ]
    tally = Counter(row["verdict"].replace("_", " ") for row in skill["slices"])
    header = ("slice", "method", "cases", "promised", "realised", "yardstick", "verdict")
    return f"{table([header, *rows])}\n" + ", ".join(f"{v}: {n}" for v, n in tally.items())


def _by_lead(product: str, methods: dict[str, str]) -> str:
    """Each method once, with the first bucket of its run."""
    buckets = [b for p, names in BUCKETS.items() if p == product for b in names if b in methods]
    runs = groupby(buckets, methods.get)
    return ", ".join(f"{method} ({next(run)})" for method, run in runs)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3g}"
