"""The evidence behind one served value."""

from datetime import datetime, timedelta
from math import isfinite
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.forecast.catalogue import (
    EQUAL_WEIGHT,
    HOURLY_VARIABLES,
    PRODUCTS,
    VARIABLES,
    Product,
    bucket_of,
    variables_of,
)
from gyre_kernels.releases.records import Json, slice_name
from gyre_kernels.releases.snapshot import Snapshot
from gyre_resources.core.names import suggest
from gyre_resources.forecast.evaluations import scores_folder
from gyre_resources.forecast.site import Site
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.served import ServedArchive

_PERIOD = {"minutely": timedelta(minutes=1), "hourly": timedelta(hours=1)}
_LONGEST_LEAD_H = 1000


def explain(
    site: Site,
    var: Path,
    variable: str,
    lead_h: float,
    now: datetime,
    product_name: str | None = None,
    at: datetime | None = None,
) -> Json:
    """Of the document issued `at`; else of the last one, if a release was behind it; else of the
    current release."""
    product = _checked(product_name, variable, lead_h)
    served, snapshot = ServedArchive(var, site.name), Ledger(var, site.name).snapshot()
    if at and not served.has(at):
        remedy = "Give the `issued_at` of a forecast, or leave --at out for the last one."
        raise InputError(f"no forecast was issued at {at.isoformat()}", remedy, "--at")
    issued_at = at or (
        pointer.issued_at if (pointer := served.pointer()) and pointer.approval else None
    )
    bucket = _bucket(product, issued_at or now, lead_h, site.timezone)
    value: Json = {}
    if issued_at:
        heading = served.heading(issued_at)
        value = _value(served.rows(issued_at), product, variable, issued_at, lead_h)
        approval, note, bucket = heading.approval, heading.reason, value.get("bucket", bucket)
    else:
        compatible = site.context().fingerprint in snapshot.standing.content.contexts
        approval = snapshot.sequence if compatible else None
        note = None if compatible else "no compatible release has been approved"
    name = slice_name(product, variable, bucket)
    evidence = _evidence(snapshot, approval, name, scores_folder(var, site.name))
    return {
        "site": site.name,
        "slice": name,
        "issued_at": issued_at and issued_at.isoformat(),
        "valid_at": value["valid_at"].isoformat() if value else None,
        "value": value.get("forecast"),
        "method": value.get("method", evidence.get("elected", EQUAL_WEIGHT)),
        "release_id": None,
        "evaluation_id": None,
        "note": note or (None if evidence else "no method has been elected for this slice"),
        **evidence,
    }


def _checked(product_name: str | None, variable: str, lead_h: float) -> Product:
    if variable not in VARIABLES:
        raise InputError(f"there is no variable '{variable}'", suggest(variable, VARIABLES))
    name = product_name or ("hourly" if variable in HOURLY_VARIABLES else "daily")
    products = [p for p in PRODUCTS if variable in variables_of(p)]
    if name not in products:
        raise InputError(
            f"'{variable}' has no '{name}' product", suggest(name, products), "--product"
        )
    if not (isfinite(lead_h) and 0 <= lead_h <= _LONGEST_LEAD_H):
        raise InputError(f"{lead_h:g} is not a lead", "Give hours ahead, such as 24.", "--lead")
    return name


def _bucket(product: Product, issued_at: datetime, lead_h: float, timezone: str) -> str:
    if product != "daily":
        return bucket_of(product, lead_h * (60 if product == "minutely" else 1))
    today, then = (
        (issued_at + timedelta(hours=hours)).astimezone(ZoneInfo(timezone)) for hours in (0, lead_h)
    )
    return bucket_of(product, (then.date() - today.date()).days + 1)


def _value(
    rows: pl.DataFrame, product: Product, variable: str, issued_at: datetime, lead_h: float
) -> Json:
    """The first instant at that lead, or the day that holds it; empty if none was served."""
    target, valid_at = issued_at + timedelta(hours=lead_h), pl.col("valid_at")
    rows = rows.filter(product=product, variable=variable).sort(valid_at)
    if product == "daily":
        rows = rows.filter(valid_at.is_between(target - timedelta(hours=25), target)).reverse()
    else:
        rows = rows.filter(valid_at.is_between(target, target + _PERIOD[product]))
    return rows.row(0, named=True) if len(rows) else {}


def _evidence(snapshot: Snapshot, sequence: int | None, name: str, tables: Path) -> Json:
    if not sequence:
        return {}
    approval = snapshot.approval(sequence)
    release = snapshot.release(approval.release_id)
    if (choice := release.content.choices.get(name)) is None:
        return {}
    return choice.model_dump(mode="json", exclude={"method", "legacy_context_missing"}) | {
        "elected": choice.method,
        "runner_up": choice.runner_up,
        "skill": choice.skill,
        "release_id": release.id,
        "approval": sequence,
        "approved_at": approval.approved_at.isoformat(),
        "is_current": sequence == snapshot.sequence,
        "context": release.content.contexts.get(choice.context_id or ""),
        "demoted": [d.as_json() for d in approval.demotions if d.slice == name],
        "scores_file": next(map(str, tables.glob(f"*-{choice.evaluation_id}.parquet")), None),
    }
