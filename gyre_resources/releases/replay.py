"""A replay as a Parquet file. It reads the site's archive, and touches nothing else of the site."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.forecast.catalogue import PRODUCTS, Product
from gyre_kernels.releases.records import EARLIEST, Json
from gyre_kernels.releases.replay import replay
from gyre_resources.core.files import atomic_path
from gyre_resources.forecast.archives import load_archive
from gyre_resources.forecast.fitted import plan_for
from gyre_resources.forecast.site import Site

DAYS_IN_MEMORY = 30


def write_replay(
    site: Site,
    var: Path,
    out: Path,
    now: datetime,
    start: datetime | None = None,
    products: Sequence[Product] = PRODUCTS,
    variables: Sequence[str] | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> Json:
    """The days before `start` are lived through all the same, and left out of the file."""
    if out.is_dir() or out.resolve() in site.files().values():
        raise InputError(
            "this is a folder or one of the site's archives", "Name a new file.", "--out"
        )
    archive, context = load_archive(site, now, var), site.context()

    def months(product: Product) -> Iterator[pl.DataFrame]:
        plan = plan_for(site, product, var, variables)
        days = replay(archive, plan, context, site.pinned, now)
        while month := list(islice(days, DAYS_IN_MEMORY)):
            progress(f"{site.name}: {product} replay at {month[-1][0]:%Y-%m-%d}")
            rows = pl.concat(rows for _, rows in month)
            if len(rows := rows.filter(pl.col("issued_at") >= (start or EARLIEST))):
                yield rows

    with atomic_path(out) as draft, TemporaryDirectory(prefix=".", dir=out.parent) as folder:
        parts: list[Path] = []
        for product in products:
            for rows in months(product):
                parts.append(Path(folder, f"{len(parts)}.arrow"))
                rows.write_ipc(parts[-1], compression="lz4")
        if not parts:
            remedy = "Check --from and --variables against the site's forecasts."
            raise InputError("there is no forecast to replay", remedy, site.name)
        pl.scan_ipc(parts, glob=False).sink_parquet(draft)
    counts = pl.scan_parquet(out, glob=False).group_by("method").len().collect()
    return {
        "site": site.name,
        "out": str(out),
        "source_kind": site.kind,
        "generated": site.generated,
        "rows": int(counts["len"].sum()),
        "rows_by_method": dict(counts.sort("len", "method", descending=True).rows()),
    }
