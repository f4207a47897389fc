"""The service on loopback: forecasts a second while a solve runs, and the time that a job takes.

`wrk` asks for the demo site's summary, and for its whole forecast compressed, over 16 connections
from the same cores, while a sweep keeps the solver busy. A job is an uncached solve of the
starter's cylinder, timed from its submission to its result, beside `gyre solve`.
"""

import re
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from benchmarks.harness import GYRE, measure, options, write_record
from gyre_resources.service.presence import running_service

LONG_SWEEP = {"case": "cylinder", "degree": 12, "vary": {"U": "0.1:0.5:5000"}}


def load(url: str, seconds: int) -> dict[str, float]:
    command = [
        "wrk",
        "-t1",
        "-c16",
        f"-d{seconds}",
        "--latency",
        "-H",
        "Accept-Encoding: gzip",
        url,
    ]
    report = measure(command).stdout
    assert not re.search("Non-2xx|Socket errors", report), report
    slowest, unit = re.findall(r"99%\s+([\d.]+)(\w+)", report)[0]
    return {
        "requests_per_s": float(re.findall(r"Requests/sec:\s+(\S+)", report)[0]),
        "99th_percentile_s": float(slowest) * {"us": 1e-6, "ms": 1e-3, "s": 1}[unit],
    }


def job_time_s(api: httpx2.Client) -> float:
    start = time.perf_counter()
    job = api.post("jobs/solve", json={"case": "cylinder", "force": True}).json()
    api.get(f"jobs/{job['id']}?wait_s=60")
    api.get(f"jobs/{job['id']}/result").raise_for_status()
    return time.perf_counter() - start


def exercise(api: httpx2.Client, root: Path, seconds: int, repeats: int) -> dict[str, object]:
    assert api.get("sites/demo/summary").json()["status"] == "ready"
    _, *jobs_s = (job_time_s(api) for _ in range(1 + repeats))
    commands = [measure([*GYRE, "solve", "cylinder", "--force"], root) for _ in range(repeats)]
    sweep = api.post("jobs/sweep", json=LONG_SWEEP).json()["id"]
    paths = ("sites/demo/summary", "sites/demo/forecast")
    loads = {path: load(f"{api.base_url}{path}", seconds) for path in paths}
    assert api.get(f"jobs/{sweep}").json()["status"] == "running"
    command_s = statistics.median(sample.wall_s for sample in commands)
    return loads | {"solve": {"job_s": statistics.median(jobs_s), "command_s": command_s}}


def main() -> None:
    given = options(__doc__, repeats=5).parse_args()
    with TemporaryDirectory() as name:
        root = Path(name)
        measure([*GYRE, "init", root])
        first_run = measure([*GYRE, "run"], root)
        with subprocess.Popen([*GYRE, "serve", "--port", "0"], cwd=root) as server:
            try:
                while not (presence := running_service(root / "var")):
                    assert server.poll() is None
                    time.sleep(0.1)
                base_url = f"{presence.url}/api/v1/"
                with httpx2.Client(base_url=base_url, timeout=90, trust_env=False) as api:
                    results = exercise(api, root, 1 if given.smoke else 10, given.repeats)
            finally:
                server.terminate()
    results["starter_first_run_s"] = first_run.wall_s
    write_record("service", results, subjects=["service", "releases"], smoke=given.smoke)


if __name__ == "__main__":
    main()
