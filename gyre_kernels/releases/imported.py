"""Release files written by grounded-weather-forecast, decoded as history.

They were earned under other code, so they never serve. Nothing that a file leaves out is made up.
"""

from datetime import datetime

from gyre_kernels.forecast.evidence import fingerprint
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.records import (
    Choice,
    Content,
    Instant,
    Json,
    Record,
    Release,
    ReleaseId,
    decode,
)


class _Selection(Record):
    method_id: str
    evaluation_id: str | None = None
    dataset_fingerprint: str | None = None
    n: int | None = None
    mae: float | None = None


class _File(Record):
    release_id: ReleaseId
    promoted_at: Instant
    approval_required: bool = False
    dataset_fingerprint: str | None = None
    training_cutoff: Instant | None = None
    evaluation_contexts: tuple[Json, ...] = ()
    selections: dict[str, _Selection]


def decode_imported(written: bytes, place: str) -> Release:
    file = decode(_File, written, "unreadable_release", place)
    if file.approval_required:
        problem = "it needs an approval, so its presence does not show that it ever served"
        raise LedgerError("unreadable_release", problem, "Leave it out.", place)
    contexts = {str(context.get("evaluation_id")): context for context in file.evaluation_contexts}
    # The file has one cutoff, which is a slice's own only if all slices share an evaluation.
    shared = len({selection.evaluation_id for selection in file.selections.values()}) == 1
    cutoff = file.training_cutoff if shared else None
    choices = {
        name: _choice(selection, contexts, file.dataset_fingerprint, cutoff)
        for name, selection in file.selections.items()
    }
    used = {choice.context_id for choice in choices.values()}
    named = {fingerprint(context): context for context in contexts.values()}
    content = Content(choices=choices, contexts={k: v for k, v in named.items() if k in used})
    return Release(
        id=file.release_id, published_at=file.promoted_at, approval_required=False, content=content
    )


def _choice(
    selection: _Selection, contexts: dict[str, Json], dataset: str | None, cutoff: datetime | None
) -> Choice:
    evaluation_id = _known(selection.evaluation_id)
    context = contexts.get(evaluation_id) if evaluation_id else None
    return Choice(
        method=selection.method_id,
        evaluation_id=evaluation_id,
        source_kind=str(context["source_kind"]) if context and "source_kind" in context else None,
        dataset=_known(selection.dataset_fingerprint or dataset),
        context_id=fingerprint(context) if context else None,
        training_cutoff=cutoff,
        cases=selection.n,
        scores={} if selection.mae is None else {selection.method_id: selection.mae},
        legacy_context_missing=context is None,
    )


def _known(name: str | None) -> str | None:
    return None if name in ("", "unknown") else name
