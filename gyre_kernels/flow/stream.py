"""The stream function ψ, with u = -∂ψ/∂y and v = ∂ψ/∂x."""

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.arrays import solver_settings, to_host
from gyre_kernels.fem.forms import Integral, Jets, assemble
from gyre_kernels.fem.geometry import CellMetric
from gyre_kernels.fem.jacobian import Form, Frames, Jacobian
from gyre_kernels.fem.space import Block, Space
from gyre_kernels.flow.solve import Solution


def stream_function(solution: Solution) -> NDArray[np.float64]:
    """The best fit to the velocity, as (cell, node), and zero at the mesh's lowest vertex."""
    problem, xp = solution.problem, solution.problem.xp
    space = Space(xp, problem.space.topology, solution.degree, ("psi",))

    def integral(block: Block, flow: Block, metric: CellMetric) -> Integral:
        velocity = flow.patch.evaluate(solution.state)
        u, v = velocity["u"][0], velocity["v"][0]

        def misfit(jets: Jets) -> Jets:
            _, psi_x, psi_y = jets["psi"]
            return {"psi": (0.0, psi_x - v, psi_y + u)}

        return Integral(block.patch, metric.pull_back(misfit))

    x, y = problem.coordinates[:, :, [0, solution.degree, -1, -1 - solution.degree]].reshape(2, -1)
    held = np.arange(space.size) == problem.mesh.cells.flat[np.lexsort([x, y])[0]]
    with solver_settings():
        form = Form(list(map(integral, space.blocks, problem.space.blocks, problem.metrics)))
        jacobian, psi = Jacobian(space, held), xp.zeros(space.size)
        jacobian.factorise(form, psi, Frames(), np.float64)
        psi -= jacobian.solve(assemble(xp, form.integrals, psi), Frames())
    return to_host(space.to_nodes(psi)["psi"])
