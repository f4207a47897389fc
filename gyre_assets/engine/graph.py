"""A project's files as one graph of steps. A file that is broken costs only its own steps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from graphlib import TopologicalSorter
from pathlib import Path
from pkgutil import resolve_name

from gyre_assets.pipelines.steps import pipeline_steps
from gyre_kernels.core.errors import GyreError, InputError
from gyre_resources.core.documents import display_path
from gyre_resources.core.names import suggest
from gyre_resources.core.project import FOLDERS, Folder, Project
from gyre_resources.core.steps import Json, StageType, Step
from gyre_resources.pipelines.file import Pipeline

# Named, not imported: a project pays only for the subjects that it uses.
BUILDERS = {  # (path, Project) -> list[Step], in any order
    "cases": [
        "gyre_assets.flow.steps:case_steps",
    ],
    "sites": [
        "gyre_assets.polling.steps:poll_steps",
        "gyre_assets.forecast.steps:site_steps",
        "gyre_assets.releases.steps:release_steps",
    ],
}
STAGE_TYPES = [  # dict[str, StageType]
    "gyre_assets.pipelines.stages:STAGES",
    "gyre_assets.flow.stages:STAGES",
    "gyre_assets.verification.stages:STAGES",
    "gyre_resources.terrain.options:STAGES",
    "gyre_assets.docs.stages:STAGES",
]
SITE_AUTOMATION = [  # (path, Project, key prefix) -> Definitions
    "gyre_assets.releases.automation:site_automation",
]


@dataclass
class Graph:
    steps: dict[str, Step] = field(default_factory=dict)  # each after its parents
    pipelines: list[Pipeline] = field(default_factory=list)
    broken: dict[str, GyreError] = field(default_factory=dict)  # by group, such as "cases/wing"

    @classmethod
    def of_project(cls, project: Project, params: Mapping[str, Json] | None = None) -> "Graph":
        """`params` overrides parameters, by the name of their pipeline."""
        graph = cls()
        for folder in FOLDERS:
            paths = project.files(folder)
            stems = [path.stem for path in paths]
            for path in paths:
                try:
                    if stems.count(path.stem) > 1:
                        problem = f"two files are named '{path.stem}'"
                        raise InputError(problem, "Rename or remove one.", display_path(path))
                    graph._add_file(folder, path, project, (params or {}).get(path.stem, {}))
                except GyreError as error:
                    graph.broken[f"{folder}/{path.stem}"] = error
        graph.link_docs(project, graph)
        return graph

    def add_pipeline(self, pipeline: Pipeline) -> None:
        types = stage_types({stage.uses for stage in pipeline.stages.values()})
        self.steps |= {step.name: step for step in pipeline_steps(pipeline, types)}
        self.pipelines.append(pipeline)

    def link_docs(self, project: Project, whole: "Graph | None" = None) -> None:
        """A `docs` stage shows the whole project, so it follows all that does not need it."""
        if not (names := [name for name, step in self.steps.items() if step.kind == "docs"]):
            return
        from gyre_assets.docs.steps import showing

        whole, before = whole or Graph.of_project(project), self.before_docs()
        shown = whole.before_docs() | before
        self.steps = before | self.steps
        for name in names:
            step = showing(self.steps[name], project, shown.values(), whole.broken)
            self.steps[name] = replace(step, after=tuple(before))

    def before_docs(self) -> dict[str, Step]:
        later = self.downstream_of(name for name, s in self.steps.items() if s.kind == "docs")
        return {name: step for name, step in self.steps.items() if name not in later}

    def _add_file(self, folder: Folder, path: Path, project: Project, params: Json) -> None:
        if folder == "pipelines":
            pipeline = Pipeline(path)
            pipeline.override(params, "params")
            self.add_pipeline(pipeline)
        else:
            builders = map(resolve_name, BUILDERS[folder])
            steps = {step.name: step for build in builders for step in build(path, project)}
            order = TopologicalSorter({name: step.parents for name, step in steps.items()})
            self.steps |= {name: steps[name] for name in order.static_order() if name in steps}

    def upstream_of(self, names: Iterable[str], *, needed_only: bool = False) -> set[str]:
        """These steps, and all that go before them."""
        found = set(names)
        for step in reversed(self.steps.values()):
            if step.name in found:
                found.update(step.upstream.values() if needed_only else step.parents)
        return found

    def downstream_of(self, names: Iterable[str]) -> set[str]:
        """These steps, and all that come after them."""
        found = set(names)
        for step in self.steps.values():
            if not found.isdisjoint(step.parents):
                found.add(step.name)
        return found

    def select(self, patterns: Iterable[str]) -> "Graph":
        """The steps that the patterns match, and all that go before those.

        A pattern is a key or any run of its parts, with `*` for anything. A `+` after it takes in
        what is downstream.
        """
        chosen: set[str] = set()
        broken: dict[str, GyreError] = {}
        for pattern in (part.strip() for each in patterns for part in each.split(",")):
            glob = pattern.strip("+/").removeprefix("./").removesuffix(".yaml")
            matched = {name for name in self.steps if fnmatchcase(f"/{name}/", f"*/{glob}/*")}
            group = "/".join(glob.split("/")[:2])
            hit = {g: e for g, e in self.broken.items() if fnmatchcase(f"/{g}/", f"*/{group}/*")}
            if not (matched or hit):
                groups = map(group_of, self.steps)
                known = [*groups, *self.steps, *(n.split("/")[1] for n in self.steps)]
                raise InputError(f"no asset matches '{pattern}'", suggest(glob, known))
            chosen |= self.downstream_of(matched) if pattern.endswith("+") else matched
            broken |= hit
        return replace(self.only(self.upstream_of(chosen)), broken=broken)

    def only(self, names: set[str]) -> "Graph":
        return Graph({name: s for name, s in self.steps.items() if name in names}, self.pipelines)


def group_of(step_name: str) -> str:
    """The file that a step comes from, such as "cases/wing"."""
    return "/".join(step_name.split("/")[:2])


def stage_types(wanted: set[str] | None = None) -> dict[str, StageType]:
    """At least those wanted, if they exist; otherwise all."""
    types: dict[str, StageType] = {}
    for table in STAGE_TYPES:
        if wanted is None or not wanted <= types.keys():
            types |= resolve_name(table)
    return types
