"""Fitted trees as flat arrays, so that they can be cut back without a refit."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from goodfit.core.data import Array


class Grown:
    """The nodes of one or more trees, numbered through. A child always follows its parent."""

    def __init__(self, trees: Sequence[Any]) -> None:
        self.trees = [tree.tree_ for tree in trees]
        sizes = np.array([tree.node_count for tree in self.trees])
        self.roots = sizes.cumsum() - sizes
        self.values = np.concatenate([tree.value for tree in self.trees]).reshape(sizes.sum(), -1)
        left = np.concatenate([tree.children_left for tree in self.trees])
        right = np.concatenate([tree.children_right for tree in self.trees])
        self.splits = left >= 0
        self.left, self.right = (side + self.roots.repeat(sizes) for side in (left, right))

    @cached_property
    def levels(self) -> list[Array]:
        """The nodes that split, depth by depth."""
        levels, nodes = [], self.roots
        while len(nodes := nodes[self.splits[nodes]]):
            levels.append(nodes)
            nodes = np.concatenate([self.left[nodes], self.right[nodes]])
        return levels

    def stand_ins(self, collapsed: Array) -> Array:
        """For each node and setting, the highest `collapsed` node above it, or else itself."""
        answer = np.arange(len(collapsed))[:, None].repeat(collapsed.shape[1], axis=1)
        for nodes in self.levels:
            above = answer[nodes]
            cut = collapsed[nodes] | (above != nodes[:, None])
            for children in (self.left[nodes], self.right[nodes]):
                answer[children] = np.where(cut, above, children[:, None])
        return answer
