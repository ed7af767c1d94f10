"""The embedding."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from traitwise import Floats, Ints, Registry, option

#: With fewer distinct phenotypes there are no neighbourhoods to find.
_FEWEST = 10


@dataclass(frozen=True)
class Umap:
    """Lays out the distinct phenotypes, so that equal ones always share a point.

    Attributes:
        neighbours: How many neighbours of each phenotype are kept close.
        min_distance: How tightly points may be packed, from 0 to 1.
    """

    neighbours: int = 15
    min_distance: float = 0.1
    random_state: int = 0

    def embed(self, states: Ints) -> Floats:
        neighbours = option.Integer("Neighbours.", 2, 500).one(self.neighbours)
        min_distance = option.Number("Packing.", 0, 1).one(self.min_distance)
        codes, _ = pd.factorize(np.array([row.tobytes() for row in states], dtype=object))
        distinct = states[np.unique(codes, return_index=True)[1]]
        scaling = Registry.installed().choose("embedding", "mds").build()
        points: Floats = scaling.embed(distinct)
        if len(distinct) >= _FEWEST:
            from umap import UMAP

            layout = UMAP(
                min(neighbours, len(distinct) - 1),
                metric="hamming",
                min_dist=min_distance,
                init=points,  # Starting from classical scaling keeps the broad arrangement.
                disconnection_distance=np.inf,
                random_state=self.random_state,
                n_jobs=1,
            )
            with warnings.catch_warnings(action="ignore"):  # They concern features not used here.
                points = layout.fit_transform(distinct).astype(float)
        return np.asarray(points[codes])
