"""What the benchmarks share: whole processes measured in turn, peers' environments, and records.

Run a benchmark from the checkout's root, as `python -m benchmarks.NAME`.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from gyre_resources.core.code import SOURCE_ROOT, code_version, installed_version
from gyre_resources.core.files import digest_json, write_json
from gyre_resources.engine.git import gyre_version, revision

T = TypeVar("T")

GYRE = [sys.executable, "-m", "gyre"]
RECORDS = SOURCE_ROOT / "gyre_docs" / "records" / "benchmarks"  # where the wheel ships them
DATA = Path(os.environ.get("GYRE_TEST_DATA", SOURCE_ROOT.parent / "shared" / "data"))
PEERS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gyre" / "peers"
LIBRARIES = ("dagster", "numpy", "polars", "pydantic", "scipy")
STARTED_S = time.monotonic()

# A child's peak memory starts from its parent's, so a small process stands between the two.
METER = """
import json, os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
wall_s, cpu_s = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
with open(sys.argv[1], "w") as file:
    json.dump([wall_s, cpu_s, peak_mb], file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Sample:
    wall_s: float
    cpu_s: float
    peak_mb: float  # of the largest single process
    stdout: str


def measure(
    command: Sequence[object], cwd: Path | None = None, env: Mapping[str, object] | None = None
) -> Sample:
    """One whole process, from its start to its exit, which must be a success."""
    settings = os.environ | {name: str(value) for name, value in (env or {}).items()}
    with tempfile.NamedTemporaryFile() as figures:
        metered = [sys.executable, "-ISc", METER, figures.name, *map(str, command)]
        done = subprocess.run(metered, cwd=cwd, env=settings, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
        return Sample(*json.load(figures), done.stdout)


def interleave(
    sides: Mapping[str, Callable[[], T]], repeats: int, warm_ups: int = 0
) -> dict[str, list[T]]:
    """Each side in turn, round after round, so that a change in load falls on all alike."""
    rounds = [{name: side() for name, side in sides.items()} for _ in range(warm_ups + repeats)]
    return {name: [each[name] for each in rounds[warm_ups:]] for name in sides}


def summarise(samples: Sequence[Sample]) -> dict[str, Any]:
    """Medians, and every wall time so that the spread can be seen."""
    return {
        "wall_s": statistics.median(sample.wall_s for sample in samples),
        "cpu_s": statistics.median(sample.cpu_s for sample in samples),
        "peak_mb": statistics.median(sample.peak_mb for sample in samples),
        "all_wall_s": [sample.wall_s for sample in samples],
    }


def peer_environment(*requirements: str, python: str = sys.executable) -> Path:
    """The `bin` folder of a virtual environment with these, made once and kept outside the tree."""
    folder = PEERS / digest_json([requirements, python])[:12]
    if not (folder / "ready").exists():
        uv = shutil.which("uv") or SOURCE_ROOT / ".uv" / "bin" / "uv"
        shutil.rmtree(folder, ignore_errors=True)
        subprocess.run([uv, "venv", "--no-project", "-q", "-p", python, folder], check=True)
        install = [uv, "pip", "install", "--compile-bytecode", "-q", "-p", folder, *requirements]
        subprocess.run(install, check=True)
        (folder / "ready").touch()
    return folder / "bin"


def peer_version(bin_folder: Path, distribution: str) -> str:
    script = "import importlib.metadata as m, sys; print(m.version(sys.argv[1]))"
    return measure([bin_folder / "python", "-c", script, distribution]).stdout.strip()


def options(description: str | None, repeats: int = 3) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--repeats", type=int, default=repeats)
    parser.add_argument("--smoke", action="store_true", help="a tiny size, and no record")
    return parser


def write_record(
    name: str,
    results: Mapping[str, Any],
    *,
    subjects: Iterable[str],
    peers: Mapping[str, str] | None = None,
    device: str = "cpu",
    smoke: bool = False,
    folder: Path = RECORDS,
) -> None:
    """Print the results, and keep them with all that is needed to judge them."""
    print(json.dumps(results, indent=1))
    subjects = sorted(subjects)
    record = {
        "format_version": 1,
        "benchmark": name,
        "method": sys.modules["__main__"].__doc__ or "",
        "gyre_version": gyre_version(),
        "revision": revision(),
        "subjects": subjects,
        "code_version": code_version(subjects),
        "device": device,
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "duration_s": time.monotonic() - STARTED_S,
        "machine": _machine(),
        "versions": {name: version for name in LIBRARIES if (version := installed_version(name))}
        | {**(peers or {})},
        "results": results,
    }
    if not smoke:
        write_json(folder / f"{name}.json", record)


def _machine() -> dict[str, Any]:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "cpu": models[0] if models else platform.machine(),
        "cores": len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count(),
        "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9),
        "system": platform.system(),
        "python": platform.python_version(),
        "load_average": os.getloadavg()[0],
    }
