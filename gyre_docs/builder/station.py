"""What a weather site's pages share: its evidence, and the links between them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path

import polars as pl
from markupsafe import Markup

from gyre_docs.builder.attachments import Attachments
from gyre_docs.builder.evidence import Entry
from gyre_docs.builder.markup import Page, code, note
from gyre_docs.builder.provenance import mark
from gyre_docs.builder.weather import site_path
from gyre_kernels.forecast.catalogue import BUCKETS, PRODUCTS, VARIABLES
from gyre_kernels.forecast.evidence import Evaluation
from gyre_kernels.forecast.scores import summarise
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.documents import Heading
from gyre_kernels.releases.records import Release, slice_of
from gyre_kernels.releases.snapshot import Snapshot
from gyre_resources.forecast.evaluations import scores_path
from gyre_resources.forecast.site import SUBJECTS, Site
from gyre_resources.releases.evaluations import all_evaluations, last_written
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.served import ServedArchive

RELEASES_WITH_PAGES = 5


@dataclass
class Station:
    site: Site
    var: Path
    now: datetime
    entries: Sequence[Entry]
    attachments: Attachments
    _summaries: dict[str, pl.DataFrame] = field(default_factory=dict)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.var, self.site.name)

    @cached_property
    def snapshot(self) -> Snapshot:
        return self.ledger.snapshot()

    @cached_property
    def served(self) -> Heading | None:
        return ServedArchive(self.var, self.site.name).latest(self.now)

    @cached_property
    def in_use(self) -> dict[str, Release]:
        """Behind the last forecast, or in service."""
        found: dict[str, Release] = {}
        with suppress(LedgerError):
            current = [self.snapshot.current.release] if self.snapshot.current else []
            found |= {release.id: release for release in current}
            served = self.served.release_ids if self.served else []
            found |= {name: self.snapshot.release(name) for name in served}
        return found

    @cached_property
    def releases(self) -> dict[str, Release]:
        """Those with a page."""
        recent = {}
        with suppress(LedgerError):
            history = islice(self.snapshot.history(), RELEASES_WITH_PAGES)
            recent = {approved.release.id: approved.release for approved in history}
        return recent | self.in_use

    @cached_property
    def evaluations(self) -> dict[str, Evaluation]:
        """Those with a page: the newest, and those behind a release in use."""
        named = {name for r in self.in_use.values() for name in r.content.evaluation_ids}
        with suppress(LedgerError):
            named |= {evaluation.id for evaluation in last_written(self.var, self.site.name)}
            stored = all_evaluations(self.var, self.site.name)
            return {e.id: e for e in stored if e.id in named and self.scores_file(e).exists()}
        return {}

    def scores_file(self, evaluation: Evaluation) -> Path:
        return scores_path(self.var, self.site.name, evaluation)

    def scores(self, evaluation: Evaluation) -> pl.DataFrame:
        if evaluation.id not in self._summaries:
            table = pl.scan_parquet(self.scores_file(evaluation), glob=False)
            self._summaries[evaluation.id] = summarise(table)
        return self._summaries[evaluation.id]

    def page(self, name: str, title: str, label: str = "") -> Page:
        page = Page(site_path(self.site.name, name), f"{title}: {self.site.name}", label)
        if self.site.generated:
            page.add(note("This site's weather is generated, and no real forecast.", tone="warn"))
        return page

    def link(self, page: Page, content: object, name: str, anchor: str = "", **more: str) -> Markup:
        return page.link(content, site_path(self.site.name, name), anchor, **more)

    def release_link(self, page: Page, release_id: str) -> Markup:
        known, label = release_id in self.releases, code(release_id)
        return self.link(page, label, f"release-{release_id}") if known else label

    def evaluation_link(self, page: Page, name: str | None, anchor: str = "") -> Markup | None:
        if name not in self.evaluations:
            return code(name) if name else None
        return self.link(page, code(name), f"evaluation-{name}", anchor)

    def mark(self, version: str | None, made_at: datetime | None, overridden: bool) -> Markup:
        """Evidence holds under the code version in its context."""
        record = {
            "code_version": version or "unknown",
            "created_at": made_at,
            "clock_overridden": overridden,
        }
        backtests = (entry.record for entry in self.entries if entry.step.kind == "scores")
        revisions = [r["revision"] for r in backtests if r and r["code_version"] == version]
        return mark(record | {"revision": "".join(revisions)}, SUBJECTS)

    def release_mark(self, release: Release) -> Markup:
        versions = {context["code_version"] for context in release.content.contexts.values()}
        return self.mark(
            ", ".join(sorted(versions)), release.published_at, release.clock_overridden
        )

    def evaluation_mark(self, evaluation: Evaluation) -> Markup:
        version = evaluation.context.code_version
        return self.mark(version, evaluation.made_at, evaluation.clock_overridden)


def in_order(slices: Iterable[str]) -> list[str]:
    """As the catalogue lists products, variables and leads. An imported name may be in none."""
    names = [*PRODUCTS, *VARIABLES, *(bucket for each in BUCKETS.values() for bucket in each)]
    rank = {name: k for k, name in enumerate(names)}
    return sorted(slices, key=lambda name: [rank.get(part, len(rank)) for part in slice_of(name)])


def variable_label(name: str) -> str:
    return VARIABLES[name].label if name in VARIABLES else name
