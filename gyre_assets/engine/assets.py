"""The one factory from steps to Dagster assets and asset checks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg

from gyre_assets.engine.graph import group_of
from gyre_assets.engine.metadata import describe
from gyre_assets.engine.runs import Run
from gyre_kernels.core.errors import GyreError
from gyre_kernels.pipelines.summary import escape, summarise
from gyre_resources.core.files import digest_json
from gyre_resources.core.steps import Result, Step
from gyre_resources.engine.executor import Attempt
from gyre_resources.engine.home import DagsterHome

GPU_QUEUE = {"dagster-celery/queue": "gpu"}  # other executors ignore it


@dataclass(frozen=True)
class Naming:
    """A project's names in a code location, which it may share with other projects."""

    prefix: tuple[str, ...] = ()

    def key(self, step_name: str) -> dg.AssetKey:
        """Dagster names an op's outputs after it, so spaces and accents cannot stay."""
        parts = [*self.prefix, *step_name.split("/")]
        return dg.AssetKey([_allowed(part, r"[^\w.-]", part) for part in parts])

    def identifier(self, name: str) -> str:
        """For ops, groups and resources, where Dagster allows only letters, digits and `_`."""
        parts = [*self.prefix, *name.split("/")]
        joined = "__".join(parts)
        is_clear = joined.split("__") == parts
        return _allowed(joined if is_clear else f"{joined}?", r"\W", parts)

    @property
    def run_resource(self) -> str:
        return self.identifier("gyre")


def _allowed(text: str, forbidden: str, identity: object) -> str:
    """A name that has to change gains a digest, so that it stays apart from others."""
    changed = re.sub(forbidden, "_", text, flags=re.ASCII)
    return text if changed == text else f"{changed}_{digest_json(identity)[:6]}"


def asset_of(step: Step, code_version: str, naming: Naming) -> dg.AssetsDefinition:
    key = naming.key(step.name)
    spec = dg.AssetSpec(
        key,
        deps=[naming.key(parent) for parent in dict.fromkeys(step.parents)],
        description=escape(step.description),
        group_name=naming.identifier(group_of(step.name)),
        code_version=code_version,
        kinds={step.kind},
    )
    checks = [
        dg.AssetCheckSpec(
            check.name, asset=key, description=check.description, blocking=check.blocking
        )
        for check in step.checks
    ]

    @dg.multi_asset(
        name=naming.identifier(step.name),
        specs=[spec],
        check_specs=checks,
        can_subset=True,
        op_tags=GPU_QUEUE if step.wants_gpu else None,
        required_resource_keys={naming.run_resource},
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[Any]:
        yield from _materialise(step.name, naming, context)

    return asset


def broken_asset(group: str, error: GyreError, naming: Naming) -> dg.AssetsDefinition:
    """Stands where a broken file's assets would, and says what is wrong with it."""
    name = f"{group}/broken"
    spec = dg.AssetSpec(
        naming.key(name), description=escape(str(error)), group_name=naming.identifier(group)
    )

    @dg.multi_asset(name=naming.identifier(name), specs=[spec])
    def asset() -> None:
        raise dg.Failure(str(error), allow_retries=False)

    return asset


def _materialise(name: str, naming: Naming, context: dg.AssetExecutionContext) -> Iterator[Any]:
    run: Run = getattr(context.resources, naming.run_resource)
    if name not in run.graph.steps:
        gone = f"{name} is no longer in the project. Reload the definitions."
        raise dg.Failure(str(run.graph.broken.get(group_of(name), gone)), allow_retries=False)
    *upstream, (step, attempt) = run.bring_up_to_date(name)
    for other, its_attempt in upstream:
        if its_attempt.status == "succeeded":
            context.log_event(_side_materialisation(other, its_attempt, run, naming))
    if result := attempt.result:
        if naming.key(name) in context.selected_asset_keys:
            yield dg.MaterializeResult(
                asset_key=naming.key(name),
                metadata=describe(step, attempt, run.executor),
                data_version=dg.DataVersion(result.data_version),
            )
            DagsterHome(Path(context.instance.root_directory)).note_seen(
                name, result, naming.prefix
            )
        selected = {key.name for key in context.selected_asset_check_keys}
        yield from _verdicts(step, result, selected, naming)
    # The executor has decided, so leaving the checks out of a run opens no gate.
    if not attempt.ok:
        cause = f"\n{run.executor.attempts[attempt.cause].error}" if attempt.cause else ""
        raise dg.Failure(attempt.trouble + cause, allow_retries=False)


def _side_materialisation(
    step: Step, attempt: Attempt, run: Run, naming: Naming
) -> dg.AssetMaterialization:
    """The event for an asset that was not selected, but had to be brought up to date."""
    assert attempt.result
    return dg.AssetMaterialization(
        naming.key(step.name),
        metadata=describe(step, attempt, run.executor),
        tags={
            "dagster/data_version": attempt.result.data_version,
            "dagster/code_version": attempt.result.provenance["code_version"],
        },
    )


def _verdicts(
    step: Step, result: Result, selected: set[str], naming: Naming
) -> Iterator[dg.AssetCheckResult]:
    # Dagster ends the step at a failed blocking check, so those come last.
    for check in sorted(step.checks, key=lambda check: check.blocking):
        if check.name in selected and (verdict := result.outcome.checks.get(check.name)):
            yield dg.AssetCheckResult(
                asset_key=naming.key(step.name),
                check_name=check.name,
                passed=verdict.passed,
                description=escape(verdict.summary),
                metadata={"details": dg.MetadataValue.md(summarise(verdict.details))},
                severity=dg.AssetCheckSeverity["ERROR" if check.blocking else "WARN"],
            )
