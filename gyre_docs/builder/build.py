"""The work of the `docs` step: records become pages, and pages a site."""

import shutil
import time
from pathlib import Path

from markupsafe import Markup, escape

from gyre_docs.builder.attachments import Attachments
from gyre_docs.builder.benchmarks import benchmarks_page
from gyre_docs.builder.effort import effort_page
from gyre_docs.builder.evidence import Contents, read_entries
from gyre_docs.builder.generator import Navigation, generating
from gyre_docs.builder.manual import manual_navigation, write_manual
from gyre_docs.builder.markup import NOTHING, Page, badge, tag, when
from gyre_docs.builder.overview import overview_page
from gyre_docs.builder.provenance import present_version, revision_label
from gyre_docs.builder.publishing import publish, require_ours
from gyre_docs.builder.results import result_pages
from gyre_docs.builder.verification import verification_pages
from gyre_docs.builder.weather import weather_pages
from gyre_resources.core.steps import Job, Json, Outcome
from gyre_resources.engine.git import gyre_version, revision
from gyre_resources.engine.locks import locked
from gyre_resources.engine.store import Store


def build_site(contents: Contents, job: Job) -> Outcome:
    store = Store(job.var)
    with locked(store.lock_path("site")), store.scratch() as folder:
        require_ours(contents.out)
        started = time.perf_counter()
        present_version.cache_clear()
        stamp = {
            "title": contents.title,
            "gyre_version": gyre_version(),
            "revision": revision(),
            "code_version": job.code_version,
            "device": job.device,
            "created_at": job.clock.now.isoformat(),
            "clock_overridden": job.clock.overridden,
        }
        attachments = Attachments(store.root / "charts")
        navigation = _write_pages(folder / "docs", contents, store, attachments, job)
        with generating(folder, contents.title, navigation, _footer(stamp)):
            troubles = attachments.write(folder / "attachments")
        shutil.copytree(folder / "attachments", folder / "site", dirs_exist_ok=True)
        for trouble in troubles:
            job.progress(trouble)
        outputs = {"pages": len([*(folder / "docs").rglob("*.md")]), "undrawn": troubles}
        stamp |= outputs | {"duration_s": time.perf_counter() - started}
        publish(folder / "site", contents.out, stamp, job.state["basis"])
    return Outcome(outputs | {"path": str(contents.out), "basis": job.state["basis"]})


def _write_pages(
    docs: Path, contents: Contents, store: Store, attachments: Attachments, job: Job
) -> Navigation:
    entries = read_entries(contents.steps, store)
    results = result_pages(entries, attachments)
    weather = {
        name: weather_pages(path, entries, store.var, job.clock.now, attachments)
        for name, path in contents.sites.items()
    }
    overview, effort = overview_page(contents, entries), effort_page(store)
    suite, *studies = verification_pages(entries, attachments)
    insertions = {page.path: page for page in (suite, benchmarks_page(attachments))}

    write_manual(docs, insertions)
    groups = [*results.values(), *weather.values(), studies, [overview, effort]]
    for page in (page for group in groups for page in group):
        path = docs / f"{page.path}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page.markdown(), "utf-8")

    sections = [
        *({str(escape(f"Site {name}")): _listed(pages)} for name, pages in weather.items()),
        *({folder.capitalize(): _listed(pages)} for folder, pages in results.items()),
    ]
    return [
        {"Manual": [{"Start here": "index.md"}, *manual_navigation(set(insertions))]},
        {"This project": [*_listed([overview, effort]), *sections]},
        {"Verification": [{"The suite": "verification.md"}, {"Studies": _listed(studies)}]},
        {"Benchmarks": "benchmarks.md"},
    ]


def _listed(pages: list[Page]) -> Navigation:
    return [{str(escape(page.label)): f"{page.path}.md"} for page in pages if page.label]


def _footer(stamp: Json) -> Markup:
    return tag(
        "span",
        f"Built {when(stamp['created_at'])} by Gyre {stamp['gyre_version']}, at revision ",
        revision_label(stamp["revision"]),
        " ",
        badge("clock set by hand", "warn") if stamp["clock_overridden"] else NOTHING,
        css="stamp",
        title=stamp["revision"],
    )
