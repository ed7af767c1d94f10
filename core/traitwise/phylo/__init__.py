"""What every method needs from a tree, in time linear in its nodes."""

from traitwise.phylo.contrasts import contrasts, tip_values
from traitwise.phylo.distances import distances_from, nearest_marked
from traitwise.phylo.simulation import brownian, pure_birth
from traitwise.phylo.traversal import accumulate_down, sum_down, sum_up

__all__ = [
    "accumulate_down",
    "brownian",
    "contrasts",
    "distances_from",
    "nearest_marked",
    "pure_birth",
    "sum_down",
    "sum_up",
    "tip_values",
]
