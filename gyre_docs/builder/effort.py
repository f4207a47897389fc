"""The effort ledger: where the time went, and how much the cache saved."""

from collections import Counter, defaultdict

from gyre_docs.builder.markup import Cell, Page, cards, code, count, duration, table, tag
from gyre_resources.engine.store import Store

PATH = "project/effort"
ACTIVITIES = {
    "computation": ("solve", "sweep", "terrain", "forecast", "dataset", "truth"),
    "verification": ("verify", "order_study", "assert", "scores", "election"),
    "logistics": (),  # and all the rest
}


def effort(store: Store) -> dict[str, dict[str, Counter[str]]]:
    """Runs, reuses and their seconds, by activity and by the type of step."""
    ledger: dict[str, dict[str, Counter[str]]] = {name: defaultdict(Counter) for name in ACTIVITIES}
    for folder in store.root.glob("steps/*"):
        if record := store.read(folder.name):
            kind, spent_s, reuses = record["type"], record["duration_s"], store.reuses(folder.name)
            activity = next((a for a, kinds in ACTIVITIES.items() if kind in kinds), "logistics")
            ledger[activity][kind].update(
                runs=1, spent_s=spent_s, reuses=reuses, saved_s=reuses * spent_s
            )
    return ledger


def effort_page(store: Store) -> Page:
    ledger = effort(store)
    totals = {name: sum(kinds.values(), Counter[str]()) for name, kinds in ledger.items()}
    whole = sum(totals.values(), Counter[str]())
    page = Page(PATH, "The effort ledger", "Effort")
    page.say(
        f"Where the time went, over the {count(whole['runs'], 'record')} that the store held when "
        "this site was built. A reuse saves the time that the step took when it ran."
    )
    spent = [
        (n.capitalize(), duration(t["spent_s"]), count(t["runs"], "run")) for n, t in totals.items()
    ]
    saved = ("Saved by the cache", duration(whole["saved_s"]), count(whole["reuses"], "reuse"))
    page.add(cards([*spent, saved]))

    def row(activity: object, kind: object, tally: Counter[str]) -> list[object]:
        share = tally["spent_s"] / (whole["spent_s"] or 1)
        return [
            *(activity, kind, tally["runs"], Cell(duration(tally["spent_s"]), "num")),
            Cell(f"{share:.0%}", "num bar", f"--share: {share:.1%}"),
            *(tally["reuses"], Cell(duration(tally["saved_s"]), "num")),
        ]

    rows = []
    for activity, kinds in ledger.items():
        rows.append(row(tag("strong", activity), None, totals[activity]))
        dearest_first = sorted(kinds.items(), key=lambda item: -item[1]["spent_s"])
        rows += [row(None, code(kind), tally) for kind, tally in dearest_first]
    page.add(table(["activity", "step", "runs", "spent", "share", "reuses", "saved"], rows))
    page.say(
        "These sums span every code version, so they carry no tick. A record that ",
        code("gyre gc"),
        " deletes leaves the ledger, and one that is made again replaces the earlier.",
    )
    return page
