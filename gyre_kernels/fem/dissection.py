"""Nested dissection: the order in which the direct solver eliminates unknowns.

The cells are halved again and again, which makes a binary tree. An unknown is eliminated at the
lowest node that holds all its cells, in a dense *front* of that node's pivots and its border.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.mesh import Indices

_CELLS_PER_LEAF = 8
_ANGLES = np.pi * np.arange(6) / 6
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
_WIDE_BORDER = 200  # past this, arithmetic costs more than assembling one more level of fronts


@dataclass(frozen=True, eq=False)
class Tree:
    """Leaves have height 0, and leaf k lies under node k >> h of height h."""

    height: int
    leaves: Indices  # of each cell
    join_heights: Indices  # where each cell's mean pressure can be eliminated
    last_cell: int  # whose mean pressure is left when all the others have joined it


@dataclass(frozen=True, eq=False)
class Fronts:
    """Fronts of one level, padded to one size. With n unknowns, index n pads borders and n + 1
    pads pivots."""

    rows: slice  # among the level's fronts
    pivots: Indices  # (front, pivot) -> unknown
    border: Indices
    children: Indices  # rows of the level below
    parents: Indices  # each child's front in this batch
    slots: Indices  # (child, its border) -> place in the front; one past the end for padding


def dissect(centres: NDArray[np.float64], neighbours: Indices) -> Tree:
    """Halve every node at once, each across whichever direction cuts the fewest edges."""
    count = centres.shape[1]
    height = max(0, round(np.log2(count / _CELLS_PER_LEAF)))
    ways, cells = np.arange(len(_DIRECTIONS))[:, None], np.arange(count)
    order = np.argsort(_DIRECTIONS @ centres, axis=1)
    nodes, upper = np.zeros(count, np.intp), np.empty(order.shape, bool)
    left, right = neighbours
    for depth in range(height):
        sizes = np.bincount(nodes)
        upper[ways, order] = cells >= np.repeat(np.cumsum(sizes) - sizes // 2, sizes)
        way, edge = np.nonzero(upper[:, left] != upper[:, right])
        cuts = np.bincount(nodes[left[edge]] * len(ways) + way, minlength=len(ways) << depth)
        nodes = 2 * nodes + upper[cuts.reshape(-1, len(ways)).argmin(axis=1)[nodes], cells]
        small_nodes = nodes.astype(np.min_scalar_type(1 << height))  # these sort by radix
        order = order[ways, np.argsort(small_nodes[order], axis=1, kind="stable")]
        uncut = nodes[left] == nodes[right]
        left, right = left[uncut], right[uncut]
    return Tree(height, nodes, *_join_cells(nodes, neighbours, height))


def _meeting_heights(leaves: Indices, others: Indices) -> Indices:
    return np.asarray(np.frexp(leaves ^ others)[1], np.intp)


def _join_cells(leaves: Indices, neighbours: Indices, height: int) -> tuple[Indices, int]:
    """Kruskal's spanning tree, lowest edges first.

    Velocities inside a region do not feel its mean pressure, so each connected region must keep
    one back. When two regions join, the flow through their common edge determines one of the two.
    """
    heights = _meeting_heights(*leaves[neighbours])
    edges = np.vstack([heights, neighbours]).T[np.argsort(heights, kind="stable")]
    keeper, joins = list(range(len(leaves))), [height] * len(leaves)

    def find(cell: int) -> int:
        while keeper[cell] != cell:
            keeper[cell] = keeper[keeper[cell]]
            cell = keeper[cell]
        return cell

    for edge_height, left, right in edges.tolist():
        left, right = find(left), find(right)
        if left != right:
            keeper[right], joins[right] = left, edge_height
    return np.array(joins), find(0)


def plan_fronts(
    tree: Tree, borders: Indices, means: Indices | None, size: int, batch_entries: int
) -> Iterator[list[Fronts]]:
    """The levels above the cells, given each cell's border and mean pressure among the unknowns."""
    leaves = np.repeat(tree.leaves, borders.shape[1])
    first, last = np.full(size + 1, 1 << tree.height), np.zeros(size + 1, np.intp)
    np.minimum.at(first, borders.ravel(), leaves)
    np.maximum.at(last, borders.ravel(), leaves)
    heights = _meeting_heights(first, last)
    if means is not None:
        heights[means] = tree.join_heights
    heights[size] = tree.height + 1

    parents, height = tree.leaves, 0
    while True:
        level, nodes, borders = _plan_level(parents, borders, heights > height, batch_entries)
        yield level
        if height == tree.height:
            return
        climb = min(1 if borders.shape[1] > _WIDE_BORDER else 2, tree.height - height)
        parents, height = nodes >> climb, height + climb


def _plan_level(
    parents: Indices, child_borders: Indices, kept: NDArray[np.bool_], batch_entries: int
) -> tuple[list[Fronts], Indices, Indices]:
    """Batches of fronts, largest first, with the node and the border of each of their rows."""
    stride, node_count = len(kept), int(parents.max()) + 1
    padding = stride - 1
    keys = (2 * parents[:, None] + kept[child_borders]) * stride + child_borders
    merged, entries = np.unique(keys, return_inverse=True)
    groups, unknowns = np.divmod(merged, stride)  # a group is a node's pivots, or its border
    places = np.arange(len(merged)) - np.searchsorted(groups, np.arange(2 * node_count))[groups]
    counts = np.bincount(groups[unknowns != padding], minlength=2 * node_count).reshape(-1, 2)
    table = np.empty((node_count, 2, places.max() + 1), np.intp)
    table[:] = [[padding + 1], [padding]]
    table.reshape(2 * node_count, -1)[groups, places] = unknowns

    nodes = np.argsort(-counts.sum(axis=1))
    table, counts = table[nodes], counts[nodes]
    parent_rows = np.argsort(nodes)[parents]
    children = np.argsort(parent_rows)
    first_child = np.searchsorted(parent_rows[children], np.arange(node_count + 1))
    child_widths = (child_borders != padding).cumsum(axis=1).argmax(axis=1) + 1

    level, start = [], 0
    while start < node_count:
        most = max(1, batch_entries // (int(counts[start].sum()) + 1) ** 2)
        rows = slice(start, min(start + most, node_count))
        pivots, border = np.maximum(counts[rows].max(axis=0), [1, 0]).tolist()
        own = children[first_child[rows.start] : first_child[rows.stop]]
        entry = entries[own, : min(child_widths[own].max(), child_borders.shape[1])]
        slots = places[entry] + pivots * (groups[entry] % 2)
        slots[unknowns[entry] == padding] = pivots + border
        fronts = table[rows, 0, :pivots].copy(), table[rows, 1, :border].copy()
        level.append(Fronts(rows, *fronts, own, parent_rows[own] - start, slots))
        start = rows.stop
    return level, nodes, table[:, 1, : max(1, counts[:, 1].max())]
