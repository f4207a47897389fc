"""`gyre predict` as a whole process, beside a process that only imports its libraries.

Each forecast is for a new issue time, so none is read back from the archive. The generated demo
site is timed fresh, and again with ten years of history behind it: an approval and a report for
every night and a document for every hour. Stockholm's real archive (860,000 rows) is timed as well.
`first_of_day_s` is the forecast that reads the whole archive, as one does after each new poll.
"""

import json
import os
import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.harness import DATA, GYRE, interleave, measure, options, summarise, write_record
from gyre_kernels.releases.records import Standing
from gyre_resources.core.code import SOURCE_ROOT
from gyre_resources.core.project import STARTER
from gyre_resources.core.steps import Clock
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.served import ServedArchive
from gyre_resources.releases.storage import maintenance_folder

NIGHT = datetime(2025, 11, 10, 3, tzinfo=UTC)
IMPORTS = [
    sys.executable,
    "-c",
    "import numpy, polars, typer, yaml; from pydantic import BaseModel",
]


def release(root: Path, name: str) -> None:
    for command in ("backtest", "promote"):
        measure([*GYRE, command, name], root, {"GYRE_NOW": NIGHT.isoformat()})


def time_predict(root: Path, name: str, start: datetime, repeats: int) -> dict[str, Any]:
    times = (start + timedelta(minutes=minute) for minute in count())

    def predict() -> Any:
        sample = measure([*GYRE, "predict", name, "--json"], root, {"GYRE_NOW": next(times)})
        assert json.loads(sample.stdout)["status"] == "ready"
        return sample

    (root / "var" / "sites" / name / "cache" / "briefing.pickle").unlink(missing_ok=True)
    first = predict()
    samples = interleave({"predict": predict, "imports": lambda: measure(IMPORTS)}, repeats, 1)
    row: dict[str, Any] = {side: summarise(each) for side, each in samples.items()}
    times_imports = row["predict"]["wall_s"] / row["imports"]["wall_s"]
    return row | {"first_of_day_s": first.wall_s, "times_its_imports": times_imports}


def age(var: Path, name: str, nights: int) -> None:
    """The worst case, in which every night changes the decision. Documents are links to one."""
    ledger, served = Ledger(var, name), ServedArchive(var, name)
    standing, reports = ledger.snapshot().standing, maintenance_folder(var, name)
    report, document = next(reports.iterdir()), next(served.folder.glob("*/*.parquet"))
    slice_name, choice = next(iter(standing.content.choices.items()))
    for night in range(nights):
        day = NIGHT - timedelta(days=nights - night)
        changed = standing.content.choices | {slice_name: choice.replace(cases=night)}
        content = standing.content.replace(choices=changed)
        ledger.approve(ledger.snapshot(), Standing(content=content), lambda: Clock(NIGHT, True))
        os.link(report, reports / f"{day:%Y-%m-%d-%H%M%S}-aged.json")
        for hour in range(24):
            path = served.path(day + timedelta(hours=hour))
            path.parent.mkdir(exist_ok=True)
            path.symlink_to(document)


def stockholm_site() -> str:
    folder = DATA / "sites" / "stockholm"
    place = json.loads((folder / "site.json").read_text())
    return json.dumps(
        {key: place[key] for key in ("latitude", "longitude", "elevation_m", "timezone")}
        | {"forecasts": [{"file": str(folder / "forecasts.parquet"), "kind": "live"}]}
        | {"observations": [{"file": str(folder / "observations.parquet")}]}
    )


def main() -> None:
    asked = options(__doc__, repeats=7).parse_args()
    repeats, nights = (1, 3) if asked.smoke else (asked.repeats, 3653)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    morning, results = NIGHT + timedelta(hours=5), {}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        shutil.copytree(SOURCE_ROOT / STARTER / "sites", root / "sites")
        release(root, "demo")
        results["fresh"] = time_predict(root, "demo", morning, repeats)
        age(root / "var", "demo", nights)
        results["after_ten_years"] = time_predict(
            root, "demo", morning + timedelta(hours=1), repeats
        )
        if DATA.is_dir() and not asked.smoke:
            (root / "sites" / "stockholm.yaml").write_text(stockholm_site())
            release(root, "stockholm")
            results["stockholm"] = time_predict(root, "stockholm", morning, repeats)
    write_record("serving", results, subjects=["releases"], smoke=asked.smoke)


if __name__ == "__main__":
    main()
