"""NGSolve on the lid-driven and the heated cavity, with every device of its cylinder baseline.

    python ngsolve_cavities.py FLOW CELLS DEGREE [--repeats 3] [--write-mesh FILE.msh]

It condenses, assembles a hand-linearised Jacobian, factorises with PARDISO, iterates on frozen
factors, and climbs to the full Reynolds or Rayleigh number at a low degree. It tries both element
pairs and two starting degrees, and prints each variant's best time and its output as JSON.
"""

import argparse
import itertools
import json
import time
from pathlib import Path

import ngsolve_baseline as baseline  # first: it sets MKL's threads up

# isort: split
import ngsolve as ng
import numpy as np
from ngsolve.meshes import MakeStructured2DMesh

WALLS = "left|right|top|bottom"
PRANDTL = 0.71
# The fewest steps found to converge, to Re 1000 and to Ra 1e6.
LADDERS = {"cavity": (400, 1000), "heated": (1e4, 1e5, 1e6)}


class Cavity(baseline.Flow):
    def __init__(self, mesh: ng.Mesh, degree: int, taylor_hood: bool, heated: bool) -> None:
        self.mesh, self.degree, self.inverse, self.heated = mesh, degree, None, heated
        self.number = ng.Parameter(1)  # Reynolds's or Rayleigh's
        nodal = [ng.H1(mesh, order=degree, dirichlet=WALLS)] * 2
        if heated:
            nodal.append(ng.H1(mesh, order=degree, dirichlet="left|right"))
        if taylor_hood:
            pressure = ng.H1(mesh, order=degree - 1)
        else:
            pressure = ng.L2(mesh, order=degree - 2, lowest_order_wb=True)
        self.space = ng.FESpace([*nodal, pressure])
        self.state = ng.GridFunction(self.space)
        self.velocities = slice(0, sum(field.ndof for field in nodal))
        for condensed in False, True:
            self.space.FreeDofs(condensed)[self.velocities.stop] = False  # the pressure's level

        (*trial, p), (*test, q) = self.space.TnT()
        now, grad = self.state.components, ng.grad
        u, w = ng.CF(tuple(trial[:2])), ng.CF(tuple(now[:2]))
        if heated:  # speeds in units of √Ra, so that every field is of order one
            diffusivities = [c / ng.sqrt(self.number) for c in (PRANDTL, PRANDTL, 1)]
        else:
            diffusivities = [1 / self.number] * 2
        linear = -(grad(trial[0])[0] + grad(trial[1])[1]) * q
        linear -= (grad(test[0])[0] + grad(test[1])[1]) * p
        if heated:
            linear -= PRANDTL * trial[2] * test[1]
        advection = linearised = 0
        for f, g, current, diffusivity in zip(trial, test, now, diffusivities, strict=False):
            linear += diffusivity * grad(f) * grad(g)
            advection += (grad(f) * u) * g
            linearised += (grad(f) * w + grad(current) * u) * g
        self.jacobian = ng.BilinearForm(self.space, condense=True)
        self.jacobian += (linear + linearised).Compile() * ng.dx
        self.form = ng.BilinearForm(self.space, nonassemble=True)
        self.form += (linear + advection).Compile() * ng.dx

        if heated:
            now[2].Set(1 - ng.x, dual=True)
        else:  # the corners stay at rest, so that the walls do not leak
            lid = ng.IfPos(ng.x * (1 - ng.x) - 1e-12, 1, 0)
            now[0].Set(lid, definedon=mesh.Boundaries("top"), dual=True)
        f, g = nodal[0].TnT()
        mass = ng.BilinearForm(f * g * ng.dx, diagonal=True).Assemble().mat.AsVector()
        self.weights = np.tile(mass.FV().NumPy() ** 0.5, len(nodal))
        self.x = self.state.vec.FV().NumPy()
        self.residual, self.update = self.state.vec.CreateVector(), self.state.vec.CreateVector()

    def start_from(self, coarse: "Cavity") -> None:
        """Cell interiors carry over too: these flows are too steep to do without them."""
        held, start = self.state.vec.CreateVector(), self.state.components
        held.data = ng.Projector(self.space.FreeDofs(), False) * self.state.vec
        for ours, theirs in zip(start[:-1], coarse.state.components, strict=False):
            ours.Set(theirs, dual=True)
        ng.Projector(self.space.FreeDofs(), True).Project(self.state.vec)
        self.state.vec.data += held

    def measured(self, step: np.ndarray) -> np.ndarray:
        return step[self.velocities] * self.weights

    def size(self, step: np.ndarray) -> float:
        """Near to the L2 norm: the lid's corners would rule a maximum, and force factorisations."""
        return np.linalg.norm(step)

    def output(self) -> float:
        """The hot wall's Nusselt number, or the least u on the vertical centre line."""
        if not self.heated:
            return self.state.components[0](self.mesh(0.5, 0.1717))
        self.form.Apply(self.state.vec, self.residual)
        test = ng.GridFunction(self.space)
        test.components[2].Set(1, definedon=self.mesh.Boundaries("left"))
        return self.number.Get() ** 0.5 * ng.InnerProduct(self.residual, test.vec)


def measure(mesh: ng.Mesh, flow: str, degrees: tuple[int, int], taylor_hood: bool) -> dict:
    start = time.perf_counter()
    coarse, fine = (Cavity(mesh, degree, taylor_hood, flow == "heated") for degree in degrees)
    for number in LADDERS[flow]:
        coarse.number.Set(number)
        coarse.solve(2e-2)
    fine.number.Set(number)
    fine.start_from(coarse)
    fine.solve(1e-6)
    output = fine.output()
    return {"solve_s": time.perf_counter() - start, "output": output}


def graded(s: float) -> float:
    return 0.45 * (1 - np.cos(np.pi * s)) + 0.1 * s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("flow", choices=LADDERS)
    parser.add_argument("cells", type=int)
    parser.add_argument("degree", type=int)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--write-mesh", type=Path, help="and solve nothing")
    given = parser.parse_args()

    baseline.use_all_cores()
    mesh = MakeStructured2DMesh(
        nx=given.cells, ny=given.cells, mapping=lambda s, t: (graded(s), graded(t))
    )
    if given.write_mesh:
        baseline.write_gmsh(mesh, given.write_mesh, WALLS.split("|"))
        return
    variants = []
    for taylor_hood, start_degree in itertools.product((True, False), (2, 3)):
        settings = mesh, given.flow, (start_degree, given.degree), taylor_hood
        try:
            with ng.TaskManager():
                runs = [measure(*settings) for _ in range(given.repeats)]
        except RuntimeError:  # it did not converge
            continue
        best = min(runs, key=lambda run: run["solve_s"])
        variants.append({"taylor_hood": taylor_hood, "start_degree": start_degree, **best})
    print(json.dumps(variants))


if __name__ == "__main__":
    main()
