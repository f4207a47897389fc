"""The error of what `gyre replay` serves with default settings, on real archives.

Gyre and grounded-weather-forecast get the same rows. The peer's own election sees the first half
of its folds, and both are scored on the second half, against the peer's truth; CRPS is from the
nine deciles, against whichever of the peer's methods proved best there. Its main branch was not
run here: those errors are from an earlier run on the same stretches. Whole archives are then
scored against their raw observations, from the first day on.
"""

from datetime import timedelta
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.harness import GYRE, PEERS, measure, options, write_record
from benchmarks.sites import (
    HERE,
    ONE_THREAD,
    PEER,
    PEER_VERSION,
    Stretch,
    add_peer_option,
    peer_bin,
)
from gyre_kernels.forecast.catalogue import QUANTILES, WET_MM
from gyre_kernels.forecast.scores import crps, loss
from gyre_resources.core.files import digest_json

# Each stretch, its variables, and the mean absolute error of the peer's main branch on them.
COMPARED = {
    Stretch("budva", "2024-08-06", 202, step_days=14): {
        "temp_c": 1.210,
        "dew_point_c": 1.392,
        "wind_speed_ms": 0.488,
    },
    Stretch("stockholm", every_hours=6, max_lead_hours=48, train_days=28): {
        "temp_c": 0.876,
        "pressure_sea_hpa": 0.648,
    },
    Stretch("statham", max_lead_hours=160, train_days=21): {
        "temp_c": 1.337,
        "humidity_pct": 5.54,
        "wind_speed_ms": 0.306,
    },
}
WHOLE = [
    Stretch("boston"),
    Stretch("statham"),
    Stretch("stockholm", every_hours=6),
    Stretch("budva"),
]
CASE = ["variable", "issued_at", "valid_at"]

forecast, truth = pl.col("forecast"), pl.col("truth")
covered = truth.is_between("q10", "q90").mean()


def mae(column):
    error = pl.col(column) - truth
    is_angle = pl.col("variable") == "wind_dir_deg"
    return pl.when(is_angle).then((error + 180) % 360 - 180).otherwise(error).abs().mean()


def replayed(stretch, variables=(), without=""):
    with TemporaryDirectory() as folder:
        project = stretch.write_project(Path(folder), without)
        chosen = [f"--variables={name}" for name in variables]
        command = [*GYRE, "replay", stretch.site, "--products=hourly", "--out=out.parquet", *chosen]
        measure(command, project, ONE_THREAD)
        columns = [*CASE, "method", "forecast", "equal_weight", *QUANTILES]
        return pl.read_parquet(project / "out.parquet", columns=columns)


def peer_forecasts(stretch, variables, python):
    """Kept between runs, since the peer takes minutes and does not change."""
    folder = PEERS / f"{stretch.site}-{digest_json([repr(stretch), variables, PEER_VERSION])[:8]}"
    if not (kept := folder / "served.parquet").exists():
        peer, chosen = peer_bin(python), ",".join(variables)
        stretch.write_peer_inputs(folder)
        for command in (
            [peer / PEER, "build-dataset"],
            [peer / PEER, "backtest", "--products=hourly", f"--hourly-variables={chosen}"],
            [peer / "python", HERE / "peer_election.py", kept],
        ):
            measure(command, folder, ONE_THREAD)
    return pl.read_parquet(kept).drop_nulls(["forecast", "truth"])


def peer_crps(rows):
    """One method's. Where it gives no quantiles, its value stands for them all."""
    levels = list(QUANTILES.values())
    deciles = [
        [value] * len(levels)
        if None in (quantiles or [None])
        else np.interp(levels, given, quantiles)
        for value, given, quantiles in rows.select("forecast", "levels", "quantiles").iter_rows()
    ]
    return float(crps(np.array(deciles).T, rows["truth"].to_numpy()).mean())


def beside_the_peer(stretch, main_mae, python):
    peer = peer_forecasts(stretch, list(main_mae), python)
    elected = peer.filter("elected").select(*CASE, "truth", peer="forecast")
    both = elected.join(replayed(stretch, main_mae), on=CASE)
    for variable, main in main_mae.items():
        rows = both.filter(variable=variable)
        row = rows.select(
            gyre_mae=mae("forecast"),
            peer_mae=mae("peer"),
            equal_weight_mae=mae("equal_weight"),
            coverage_80=covered,
            rows=pl.len(),
            peer_rows=len(elected.filter(variable=variable)),
        ).row(0, named=True)
        methods = peer.join(rows, on=CASE, how="semi").partition_by("method")
        theirs = min(peer_crps(each) for each in methods if len(each) >= 0.95 * len(rows))
        deciles = rows.select(*QUANTILES).to_numpy().T
        ours = float(crps(deciles, rows["truth"].to_numpy()).mean())
        ratios = {"mae": row["peer_mae"] / row["gyre_mae"], "crps": theirs / ours}
        ratios["main_mae"] = main / row["gyre_mae"]
        figures = {"main_mae": main, "gyre_crps": ours, "peer_crps": theirs, "ratios": ratios}
        yield f"{stretch.site} {variable}", row | figures


def observed(stretch, without=""):
    readings = stretch.observations().rename({"time": "valid_at"})
    if "precip_mm" in readings:
        readings = readings.with_columns(pop=(pl.col("precip_mm") >= WET_MM).cast(float))
    truths = readings.unpivot(index="valid_at", value_name="truth").drop_nulls().drop_nans()
    truths = truths.with_columns(pl.col("valid_at").dt.cast_time_unit("us"))
    rows = replayed(stretch, without=without).join(truths, on=["variable", "valid_at"])
    unwound = forecast + (truth - forecast + 180) % 360 - 180
    is_angle = pl.col("variable") == "wind_dir_deg"
    return rows.with_columns(truth=pl.when(is_angle).then(unwound).otherwise(truth))


def over_the_archive(rows):
    """By variable. The chance of rain is set against its frequency, known only in hindsight."""
    for (variable,), each in rows.sort("variable").group_by("variable", maintain_order=True):
        figures = {"mae_over_equal_weight": mae("forecast") / mae("equal_weight")}
        if variable == "pop":
            brier = (forecast - truth).pow(2).mean()
            figures = {
                "brier_over_equal_weight": brier / (pl.col("equal_weight") - truth).pow(2).mean(),
                "brier_over_climatology": brier / truth.var(ddof=0),
            }
        else:
            figures["coverage_80"] = covered
        if variable == "precip_mm":
            ours, plain = (
                loss(variable, each[name].to_numpy(), each["truth"].to_numpy()).mean()
                for name in ("forecast", "equal_weight")
            )
            figures["deviance_over_equal_weight"] = pl.lit(ours / plain)
            figures["total_over_observed"] = forecast.sum() / truth.sum()
        yield variable, each.select(rows=pl.len(), **figures).row(0, named=True)


def days_to_first_release(rows):
    issued = pl.col("issued_at")
    fitted = issued.filter(pl.col("method") != "equal_weight").min()
    return rows.select((fitted - issued.min()).dt.total_hours() / 24).item()


def cost_of_the_broken_source(rows):
    """Boston's error after ten days, over what it is when the broken source is taken out."""
    sound = observed(Stretch("boston"), without="gfs").select(*CASE, sound="forecast")
    later = rows.filter(pl.col("issued_at") >= pl.col("issued_at").min() + timedelta(days=10))
    ratios = later.join(sound, on=CASE).group_by("variable").agg(r=mae("forecast") / mae("sound"))
    return dict(ratios.sort("variable").rows())


def main():
    arguments = add_peer_option(options(__doc__)).parse_args()
    compared = list(COMPARED.items())[-1:] if arguments.smoke else COMPARED.items()
    beside = {
        name: row
        for stretch, main_mae in compared
        for name, row in beside_the_peer(stretch, main_mae, arguments.peer_python)
    }
    whole, first_release, broken = {}, {}, {}
    for stretch in WHOLE[:1] if arguments.smoke else WHOLE:
        rows = observed(stretch)
        whole |= {f"{stretch.site} {name}": row for name, row in over_the_archive(rows)}
        first_release[stretch.site] = days_to_first_release(rows)
        if stretch.site == "boston":
            broken = cost_of_the_broken_source(rows)

    def pooled_coverage(table):
        rows = [row for row in table.values() if "coverage_80" in row]
        return np.average([row["coverage_80"] for row in rows], weights=[r["rows"] for r in rows])

    figures = ("mae", "main_mae", "crps")
    ratios = {f: geometric_mean(row["ratios"][f] for row in beside.values()) for f in figures}
    results = {
        "summary": {
            "ratios": ratios,
            "coverage_80_beside_the_peer": pooled_coverage(beside),
            "coverage_80_whole_archives": pooled_coverage(whole),
        },
        "beside_the_peer": beside,
        "whole_archives": whole,
        "first_fitted_release_days": first_release,
        "boston_mae_over_that_without_its_broken_source": broken,
    }
    subjects, peers = ("forecast", "releases"), {PEER: PEER_VERSION}
    write_record("accuracy", results, subjects=subjects, peers=peers, smoke=arguments.smoke)


if __name__ == "__main__":
    main()
