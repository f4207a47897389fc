"""One of several processes that promote, serve and prune at once."""

import json
import sys
from pathlib import Path

from tests.releases import DAY, HOUR, METHODS, NOW, Station

TODAY, ROUNDS = NOW + DAY, 4

if __name__ == "__main__":
    station, number = Station(Path(sys.argv[1])), int(sys.argv[2])
    runs = [station.backtest(METHODS[(number + n) % len(METHODS)], TODAY) for n in range(ROUNDS)]
    print("ready", flush=True)
    sys.stdin.readline()
    report = []
    for turn, run in enumerate(runs):
        now = TODAY + turn * HOUR
        promotion = station.promote(now, run).as_json()
        report.append([promotion, station.serve(now), station.prune(now)])
    print(json.dumps(report))
