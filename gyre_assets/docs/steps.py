"""A `docs` step, bound to all that its site shows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from gyre_assets.docs.stages import STAGES, DocsOptions
from gyre_assets.verification.steps import study_step
from gyre_docs.builder.evidence import PACKAGE, Contents, Entry, Listed, read_entries
from gyre_docs.builder.publishing import require_ours, stands
from gyre_kernels.core.errors import GyreError
from gyre_resources.core.code import code_manifest, files_below, installed_version
from gyre_resources.core.files import digest_json
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Binding, Clock, Json, Result, Step
from gyre_resources.engine.store import Store
from gyre_resources.verification.catalogue import STUDIES

LIBRARIES = ("matplotlib", "zensical")
# What `gyre predict`, `promote`, `backtest` and `releases import` leave, without being steps.
SITE_RECORDS = ("served/active.json", "ledger/events/*", "ledger/imported/*", "scores/*.latest")


def site_step(options: DocsOptions) -> Step:
    """For `gyre docs build`."""
    stage = STAGES["docs"]
    return stage.step("the site", "docs", lambda *_: stage.bind(options, Path.cwd()))


def showing(
    step: Step, project: Project, shown: Iterable[Step], broken: Mapping[str, GyreError]
) -> Step:
    """The site is written in place and not stored, since a station's changes every hour."""
    listed = [Listed.of(each) for each in (*shown, *map(study_step, STUDIES))]
    groups = {each.group for each in listed}
    sites = {p.stem: p for p in project.files("sites") if f"sites/{p.stem}" in groups}

    def bind(upstream: Mapping[str, Result], clock: Clock) -> Binding:
        options, store = step.bind(upstream, clock).inputs, Store(project.var)
        assert isinstance(options, DocsOptions)
        contents = Contents(
            title=options.title,
            out=options.out or project.var / "site",
            steps=listed,
            sites=sites,
            broken={group: error.problem for group, error in broken.items()},
        )
        require_ours(contents.out)
        left = [
            path
            for name in sites
            for pattern in SITE_RECORDS
            for path in sorted((project.var / "sites" / name).glob(pattern))
        ]
        files = [*files_below(PACKAGE), *sites.values(), *filter(Path.is_file, left)]
        basis = digest_json(
            [
                contents.model_dump(mode="json"),
                list(map(_gist, read_entries(listed, store))),
                {str(path): store.digests.of(path) for path in files},
                code_manifest(step.subjects, store.digests.of),
                list(map(installed_version, LIBRARIES)),
            ]
        )
        return Binding(contents, state={"basis": basis}, cache=stands(contents.out, basis))

    return replace(step, bind=bind)


def _gist(entry: Entry) -> Json:
    """A step that ran again to the same result changes no page."""
    record = entry.record or {}
    names = ("status", "error", "data_version", "code_version", "code_changed")
    gist = {name: record.get(name) for name in names}
    if entry.step.kind == "election":  # it runs again after each release; only its checks show
        gist["data_version"] = [check["passed"] for check in record.get("checks", {}).values()]
    return gist
