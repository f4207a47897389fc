"""From an archive's files to an election, in Gyre and in grounded-weather-forecast.

Both get the same stretch of a real nine-source archive, one thread and empty caches, and are timed
as whole processes. The peer runs `build-dataset`, `backtest` and `report`; Gyre runs `backtest` and
`promote`. Hourly, both forecast the same eight variables; daily, the peer has four and Gyre ten.
Scaling is Gyre's alone: 54 days beside 540, and then one day more on those 540.
"""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import GYRE, Sample, interleave, measure, options, summarise, write_record
from benchmarks.sites import ONE_THREAD, PEER, PEER_VERSION, Stretch, add_peer_option, peer_bin

BOTH = "hourly,daily"


def in_turn(commands, folder, env=ONE_THREAD):
    samples = [measure(command, folder, env) for command in commands]
    wall_s, cpu_s = sum(s.wall_s for s in samples), sum(s.cpu_s for s in samples)
    return Sample(wall_s, cpu_s, max(s.peak_mb for s in samples), "")


def gyre(stretch, days_short=(0,), products=BOTH):
    """One sample for each night's run, so many days before the stretch ends, in one project."""
    end = stretch.forecasts()["issued_at"].max() + timedelta(days=1)
    backtest = [*GYRE, "backtest", stretch.site, f"--products={products}"]
    commands = [backtest, [*GYRE, "promote", stretch.site]]
    with TemporaryDirectory() as folder:
        project = stretch.write_project(Path(folder))
        nights = [(end - timedelta(days=days)).isoformat() for days in days_short]
        return [in_turn(commands, project, ONE_THREAD | {"GYRE_NOW": now}) for now in nights]


def peer(stretch, products, python):
    program = peer_bin(python) / PEER
    backtest = [program, "backtest", f"--products={products}"]
    commands = [[program, "build-dataset"], backtest, [program, "report"]]
    with TemporaryDirectory() as folder:
        return in_turn(commands, stretch.write_peer_inputs(Path(folder)))


def beside_the_peer(stretch, products, python, repeats):
    sides = {
        "gyre": lambda: gyre(stretch, products=products)[0],
        "peer": lambda: peer(stretch, products, python),
    }
    ours, theirs = map(summarise, interleave(sides, repeats).values())
    ratios = {figure: theirs[figure] / ours[figure] for figure in ("wall_s", "peak_mb")}
    return {"gyre": ours, "peer": theirs, "ratios": ratios}


def scaling(days):
    (short,) = gyre(Stretch("budva", days=days), [1])
    long, next_day, same_day = gyre(Stretch("budva", days=10 * days), [1, 0, 0])
    return {
        "short_s": short.wall_s,
        "ten_times_s": long.wall_s,
        "growth": long.wall_s / short.wall_s,
        "ten_times_peak_mb": long.peak_mb,
        "one_more_day_s": next_day.wall_s,
        "nothing_new_s": same_day.wall_s,
    }


def main():
    parser = add_peer_option(options(__doc__, repeats=1))
    parser.add_argument("--days", type=int, default=104, help="the peer needs 97 for a first fold")
    arguments = parser.parse_args()
    stretch = Stretch("budva", "2024-08-06", arguments.days)
    if arguments.smoke:
        stretch = Stretch("boston", days=10, max_lead_hours=12, train_days=5)
    results = {
        f"{stretch.days} days, {products.replace(',', ' and ')}": beside_the_peer(
            stretch, products, arguments.peer_python, arguments.repeats
        )
        for products in ("hourly", BOTH)
    }
    results["scaling"] = scaling(2 if arguments.smoke else 54)
    subjects, peers = ("forecast", "releases"), {PEER: PEER_VERSION}
    write_record("forecast", results, subjects=subjects, peers=peers, smoke=arguments.smoke)


if __name__ == "__main__":
    main()
