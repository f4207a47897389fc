"""The work of the solver's steps: one solve, a sweep and an order study."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from gyre_kernels.core.errors import GyreError, InputError, RunError
from gyre_kernels.fem.arrays import namespace
from gyre_kernels.flow.adjoint import gradients
from gyre_kernels.flow.case import DEGREES, Case
from gyre_kernels.flow.estimate import Estimate, adapt, estimate
from gyre_kernels.flow.memory import peak_bytes
from gyre_kernels.flow.solve import Flow, Solution, solve
from gyre_kernels.flow.sweep import sweep
from gyre_resources.core.steps import Job, Json, Outcome, Verdict
from gyre_resources.fem.memory import free_bytes
from gyre_resources.fem.places import located
from gyre_resources.flow import answers
from gyre_resources.flow.cases import build_case, build_lines, with_parameters
from gyre_resources.flow.requests import CaseSource, Request
from gyre_resources.flow.vtu import read_vtu, write_vtu

PROGRESS_INTERVAL_S = 1.0


def run_solve(request: Request, job: Job) -> Outcome:
    with located(request.source.place_of):
        run = _Run(request, job)
        point = run.solve(run.case, run.start)
    point.save(job.folder)
    stamps = {"timings": point.timings, "iterations": point.iterations}
    return Outcome(point.answer, stamps | run.stamps)


def run_sweep(request: Request, job: Job) -> Outcome:
    names, axes = zip(*request.vary, strict=True)
    order = _snake([len(axis) for axis in axes])
    values = [{n: axis[k] for n, axis, k in zip(names, axes, at, strict=True)} for at in order]
    with located(request.source.place_of):
        run = _Run(request, job)
        cases = [with_parameters(run.case, point) for point in values]
        solved = run.one_by_one(cases) if request.adapt else run.sweep(values)
        rows, timings = run.collect(cases, solved)
    listed = sorted(range(len(order)), key=order.__getitem__)
    outputs = {"varied": names, "points": [rows[k] for k in listed]}
    return run.outcome(outputs, [timings[k] for k in listed])


def run_order_study(request: Request, job: Job) -> Outcome:
    with located(request.source.place_of):
        run = _Run(request, job)
        cases = [replace(run.case, degree=degree) for degree in request.degrees]
        rows, timings = run.collect(cases, run.one_by_one(cases))
    return run.outcome(answers.convergence(rows), timings)


def _snake(counts: Sequence[int]) -> list[tuple[int, ...]]:
    """Every index of a grid, each next to the one before, in the longest straight runs."""
    if not counts:
        return [()]
    slow = counts.index(min(counts))
    inner = _snake([*counts[:slow], *counts[slow + 1 :]])
    turns = ((k, inner[:: -1 if k % 2 else 1]) for k in range(counts[slow]))
    return [(*rest[:slow], k, *rest[slow:]) for k, run in turns for rest in run]


@dataclass(frozen=True, eq=False)
class _Point:
    """What is kept of a solution, without its factors."""

    answer: Json
    timings: dict[str, float]
    iterations: list[Json]
    flow: Flow
    estimates: Mapping[str, Estimate]

    def save(self, folder: Path) -> None:
        sources = {name: found.sources for name, found in self.estimates.items()}
        write_vtu(folder / "flow.vtu", self.flow, sources)


class _Run:
    def __init__(self, request: Request, job: Job) -> None:
        self.request, self.job, self.xp = request, job, namespace(job.device)
        self.source: CaseSource = request.source
        self.stamps = {"case": request.case, "case_digest": request.case_digest}
        self.degrees: Sequence[int] = DEGREES
        self._stage, self._spoke_at = "", time.perf_counter()

        given = request.set | {name: values[0] for name, values in request.vary}
        case = build_case(self.source, given, self._admit)
        self.case = replace(case, degree=request.degrees[-1])
        self.lines = build_lines(self.source, given)
        self.start = read_vtu(job.files["start"])[0] if "start" in job.files else None
        self._began_at = self._lapped_at = time.perf_counter()

    def solve(self, case: Case, start: Flow | None) -> _Point:
        case.mesh(case.parameters)
        self._lap()
        if tolerance := self.request.adapt:
            return self._examine(*self._adapt(case, tolerance, start))
        return self._examine(solve(case, self.xp, start, self._progress))

    def one_by_one(self, cases: Iterable[Case]) -> Iterator[_Point | GyreError]:
        start = self.start
        for case in cases:
            try:
                point = self.solve(case, start)
            except GyreError as failure:
                yield failure
            else:
                start = point.flow
                yield point

    def sweep(self, values: Iterable[Mapping[str, float]]) -> Iterator[_Point | GyreError]:
        for found in sweep(self.case, values, self.xp, self._progress, start=self.start):
            try:
                yield found if isinstance(found, GyreError) else self._examine(found)
            except GyreError as failure:
                yield failure

    def collect(
        self, cases: Sequence[Case], solved: Iterator[_Point | GyreError]
    ) -> tuple[list[Json], list[Json]]:
        """Each case's row and timings. The last flow is saved, and if there is none, it fails."""
        rows, timings, failures, last = [], [], [], None
        for number, case in enumerate(cases, 1):
            self._stage = f"{number} of {len(cases)}, "
            if isinstance(point := next(solved), GyreError):
                failures.append(point.with_traceback(None))  # which would hold on to its factors
                rows.append(answers.failure(case, point))
                timings.append({"solve_s": self._lap()})
            else:
                rows.append({"status": "succeeded", **point.answer})
                timings.append(point.timings)
                last = point
        if last is None:
            raise failures[0]
        last.save(self.job.folder)
        return rows, timings

    def outcome(self, outputs: Json, timings: list[Json]) -> Outcome:
        failed = sum(row["status"] == "failed" for row in outputs["points"])
        verdict = Verdict(not failed, f"{failed} of {len(timings)} points failed")
        total = {"solve_s": time.perf_counter() - self._began_at}
        stamps = {"timings": total, "point_timings": timings, **self.stamps}
        return Outcome({"failed": failed, **outputs}, stamps, {"converged": verdict})

    def _adapt(
        self, case: Case, tolerance: float, start: Flow | None
    ) -> tuple[Solution, dict[str, Estimate]]:
        try:
            return adapt(case, tolerance, self.xp, start, self._progress, degrees=self.degrees)
        except RunError as error:
            if self.degrees[-1] == DEGREES[-1]:
                raise
            limit = f"The free memory allows no degree above {self.degrees[-1]}."
            raise RunError(error.problem, f"{error.remedy} {limit}") from None

    def _examine(self, solution: Solution, estimates: dict[str, Estimate] | None = None) -> _Point:
        timings, slopes = {"solve_s": self._lap()}, {}
        if self.request.gradients:
            slopes, timings["gradients_s"] = gradients(solution), self._lap()
        if self.request.estimate and estimates is None:
            estimates, timings["estimate_s"] = estimate(solution), self._lap()
        flow = (
            answers.with_stream(solution) if self.source.written.stream_function else solution.flow
        )
        answer = answers.solution(solution, slopes, estimates or {})
        answer |= answers.samples(flow, self.lines(solution.problem.case.parameters))
        self._lap()
        return _Point(answer, timings, [*map(asdict, solution.iterations)], flow, estimates or {})

    def _admit(self, cell_count: int) -> None:
        """Refuse a mesh that will not fit, and keep `adapt` to the degrees that will."""
        free, heat = free_bytes(self.xp), self.source.written.physics.heat is not None

        def needed(degree: int) -> int:
            richer = peak_bytes(cell_count, degree + 2, heat) if self.request.estimate else 0
            return peak_bytes(cell_count, degree, heat) + richer

        self.degrees = [degree for degree in DEGREES if needed(degree) < free]
        degree = DEGREES[0] if self.request.adapt else self.request.degrees[-1]
        if degree not in self.degrees:
            lower = f", or degree {self.degrees[-1]}" if self.degrees else ""
            raise InputError(
                f"{cell_count:,} cells at degree {degree} need about "
                f"{needed(degree) / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free",
                f"Use fewer cells{lower}.",
            )

    def _lap(self) -> float:
        before, self._lapped_at = self._lapped_at, time.perf_counter()
        return self._lapped_at - before

    def _progress(self, message: str) -> None:
        if (now := time.perf_counter()) - self._spoke_at > PROGRESS_INTERVAL_S:
            self._spoke_at = now
            self.job.progress(self._stage + message)
