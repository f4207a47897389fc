"""Runs the benchmarks that are named, or all that need no GPU, and then the verification suite."""

import subprocess
import sys

from benchmarks.harness import GYRE, RECORDS

BENCHMARKS = (
    *("flow", "flow_studies", "flow_scaling", "terrain", "pipelines"),
    *("accuracy", "forecast", "serving", "stations", "service"),
)
COMMANDS = {name: [sys.executable, "-m", f"benchmarks.{name}"] for name in BENCHMARKS}
COMMANDS["verification"] = [*GYRE, "verify", "--force", "--out", RECORDS.parent / "verification"]

if unknown := set(sys.argv[1:]) - set(COMMANDS):
    sys.exit(f"There is no {', '.join(sorted(unknown))}. Choose from {', '.join(COMMANDS)}.")
failed = [name for name in sys.argv[1:] or COMMANDS if subprocess.run(COMMANDS[name]).returncode]
sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)
