"""The project at a glance."""

from collections.abc import Sequence

from gyre_docs.builder.evidence import Contents, Entry
from gyre_docs.builder.markup import Page, cards, code, note
from gyre_docs.builder.provenance import is_current
from gyre_docs.builder.results import steps_table
from gyre_docs.builder.weather import site_path
from gyre_resources.core.project import FOLDERS


def overview_page(contents: Contents, entries: Sequence[Entry]) -> Page:
    page = Page("project/overview", "This project", "Overview")
    own = [entry for entry in entries if entry.step.name.startswith(FOLDERS)]
    page.say(
        "Every step of the project, as it last ran. A tick means that the present code made the "
        "record. ",
        code("gyre status"),
        " says whether any input has changed since.",
    )
    records = [(entry.record, entry.step.subjects) for entry in own if entry.record]
    succeeded = sum(record["status"] == "succeeded" for record, _ in records)
    current = sum(is_current(*each) for each in records)
    checks = [c["passed"] for record, _ in records for c in record.get("checks", {}).values()]
    page.add(
        cards(
            [
                ("Steps that succeeded", f"{succeeded} of {len(own)}", ""),
                ("Checks passed", f"{sum(checks)} of {len(checks)}", ""),
                ("Made by the present code", f"{current} of {len(records)}", ""),
            ]
        )
    )
    for group, problem in contents.broken.items():
        page.add(note(code(group), " cannot be read: ", problem, tone="bad"))
    for folder in FOLDERS:
        if members := [entry for entry in own if entry.step.name.startswith(f"{folder}/")]:
            page.heading(folder.capitalize(), folder)
            for name in contents.sites if folder == "sites" else ():
                page.say(page.link(f"The forecast for {name}", site_path(name, "forecast")))
            page.add(steps_table(page, members))
    return page
