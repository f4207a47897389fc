"""The entry point that keeps a service's site up to date with its forecasts and jobs."""

import os
import subprocess
import sys
import time

from gyre_resources.service.deployments import BUILD_SITE
from gyre_resources.service.processes import NICENESS

EVERY_S = 60  # a build that finds nothing new costs a fraction of a second

if __name__ == "__main__":
    os.nice(NICENESS)
    os.environ["GYRE_PROJECT"], os.environ["GYRE_VAR"] = sys.argv[1:]
    while True:
        time.sleep(EVERY_S)
        subprocess.run(BUILD_SITE, stdout=subprocess.DEVNULL)
