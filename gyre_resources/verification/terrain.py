"""The terrain solver's study. Its measurements also decide whether a site may use that solver."""

from gyre_kernels.fem.arrays import Namespace
from gyre_kernels.terrain.verification import LINEAR_THEORY_WITHIN, RATE_SHORTFALL, verify
from gyre_kernels.verification.findings import Findings


def hills(xp: Namespace) -> Findings:
    found, findings = verify(xp), Findings()
    findings.above("rate of the velocity in h", found.rate, found.degree - RATE_SHORTFALL)
    findings.near(
        "speed-up on a low hill", found.speed_up, found.linear_speed_up, rel=LINEAR_THEORY_WITHIN
    )
    chart = findings.chart("Exact flow over a hill", "cells a side", "error in the velocity", "xy")
    chart.add(f"degree {found.degree}", found.counts, found.errors)
    return findings
