"""The inf-sup constant of the velocity and pressure spaces, by dense linear algebra.

β = min over q of max over v of (q, ∇·v) / (|q| |∇v|),    so that    B A⁻¹ Bᵀ q = β² M q
"""

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.geometry import CellMetric, node_coordinates
from gyre_kernels.fem.mesh import Mesh
from gyre_kernels.fem.space import Space
from gyre_kernels.fem.topology import connect


def inf_sup_spectrum(mesh: Mesh, degree: int) -> NDArray[np.float64]:
    """Every β², rising, with walls all round. The first is the constant pressure's, and zero."""
    space = Space(np, connect(mesh), degree, ("u", "p"))
    coordinates = node_coordinates(mesh, degree)
    stiffness = np.zeros((space.node_count, space.node_count))
    divergence = np.zeros((2, *space.unknowns["p"].shape, space.node_count))
    for block in space.blocks:
        metric = CellMetric(np, coordinates[:, block.cells], degree)
        inverse = metric.inverse.reshape(2, 2, *metric.area.shape)
        gradients = np.einsum("rxck,rnk->cxnk", inverse, block.bases["u"].at_points[1:])
        pressures = block.bases["p"].at_points[0]
        cells = range(block.cells.start, block.cells.stop)
        for cell, gradient, area in zip(cells, gradients, metric.area, strict=True):
            nodes = space.nodes[cell]
            laplacian = (gradient * area @ gradient.mT).sum(axis=0)
            np.add.at(stiffness, np.ix_(nodes, nodes), laplacian)
            # In a basis that is orthonormal on the cell, M is the identity.
            root = np.linalg.cholesky(pressures * area @ pressures.T)
            local = np.linalg.solve(root, pressures) * area @ gradient.mT
            np.add.at(divergence[:, cell].T, nodes, local.T)

    walls = space.on_sides(space.nodes, np.concatenate(list(mesh.boundaries.values())))
    free = np.setdiff1d(space.nodes, walls)
    b = divergence.reshape(2, -1, space.node_count)[..., free]
    schur = (b @ np.linalg.inv(stiffness[np.ix_(free, free)]) @ b.mT).sum(axis=0)
    return np.linalg.eigvalsh(schur)
