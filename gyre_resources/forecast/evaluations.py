"""Where evaluations are kept: a score table and its record for each, never overwritten."""

from contextlib import suppress
from pathlib import Path

from gyre_kernels.forecast.evidence import Evaluation
from gyre_resources.core.files import write_atomic

PREVIEW = "preview.parquet"  # the small table that a step leaves for its plot


def scores_folder(var: Path, site_name: str) -> Path:
    return var / "sites" / site_name / "scores"


def scores_path(var: Path, site_name: str, evaluation: Evaluation) -> Path:
    return scores_folder(var, site_name) / evaluation.scores_name


def record_evaluation(var: Path, site_name: str, evaluation: Evaluation, is_latest: bool) -> None:
    """Comes after the table is written, so a record never names a table that is not whole."""
    content = evaluation.model_dump_json(indent=1)
    with suppress(FileExistsError):
        path = scores_path(var, site_name, evaluation).with_suffix(".json")
        write_atomic(path, content, overwrite=False)
    if is_latest:
        write_atomic(scores_folder(var, site_name) / f"{evaluation.product}.latest", content)
