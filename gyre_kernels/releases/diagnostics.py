"""What can be wrong with a ledger, by name, so that programs and people can tell cases apart."""

from typing import Literal

from gyre_kernels.core.errors import RunError

Kind = Literal[
    "unreadable_event",
    "unreadable_release",
    "unreadable_document",
    "unreadable_pointer",
    "unreadable_evaluation",
    "unreadable_record",
    "unlistable_folder",
    "missing_event",
    "invalid_clock",
    "invalid_id",
    "newer_format",
    "context_conflict",
    "synthetic_evidence",
    "publication_failed",
    "stale_snapshot",
    "evaluation_failed",
]

RESTORE = "Restore it from a backup; `gyre releases check SITE` lists all that is damaged."


class LedgerError(RunError):
    """Something could not be verified or committed. It never means "not approved"."""

    def __init__(self, kind: Kind, problem: str, remedy: str = RESTORE, place: str = "") -> None:
        super().__init__(f"{problem} ({kind})", remedy, place)
        self.args = (kind, problem, remedy, place)
        self.diagnostic = {"kind": kind, "problem": problem, "remedy": remedy, "place": place}
