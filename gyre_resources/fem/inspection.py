"""What Gyre makes of a mesh, for people to check."""

import numpy as np

from gyre_kernels.fem.mesh import Indices
from gyre_kernels.fem.meshing import naming
from gyre_kernels.fem.meshing.draft import Draft, Parameters, side_points
from gyre_kernels.fem.meshing.geometry import area, require_upright, side_lengths
from gyre_resources.core.steps import Json


def describe_mesh(draft: Draft, parameters: Parameters) -> Json:
    chart = draft.chart(parameters)
    require_upright(chart, {})
    lengths, points = side_lengths(chart, draft.outer), chart(np.linspace(-1, 1, 5))

    def describe(sides: Indices) -> Json:
        rim = side_points(points, sides).reshape(2, -1)
        return {
            "sides": len(sides),
            "length": float(lengths[np.searchsorted(draft.outer, sides)].sum()),
            "x": [float(rim[0].min()), float(rim[0].max())],
            "y": [float(rim[1].min()), float(rim[1].max())],
        }

    numbers = {name: int(number) for number, name in draft.numbers.items()}
    triangles = int((draft.cells[:, 2] == draft.cells[:, 3]).sum())
    bare = naming.unclaimed(draft, list(draft.groups))
    return {
        "kind": "mesh",
        "area": area(chart),
        "cells": len(draft.cells),
        "quads": len(draft.cells) - triangles,
        "triangles": triangles,
        "outline": describe(draft.outer),
        "boundaries": {
            name: {"number": numbers.get(name, int(name) if name.isdecimal() else None)}
            | describe(sides)
            for name, sides in draft.groups.items()
        },
        "unnamed": describe(bare) if len(bare) else None,
    }
