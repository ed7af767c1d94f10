"""What a mixed model learns from the table, and which species it would have measured next."""

from functools import partial

import attrs
import numpy as np
import pandas as pd

from traitwise_methods import comparative
from traitwise_methods.imputation.training import Training

#: Less shrinkage than suits a prediction, since these estimates are read for their own sake.
_SHRINKAGE, _STEPS = 0.3, 12
#: The blocks of a wide table whose gaps count in choosing species.
_MOST_BLOCKS = 3
#: Past this many species times squared columns, the predictors are left out, to bound the memory.
_MOST_ENTRIES = 10_000_000


@attrs.frozen(eq=False)
class Learnt:
    """The tables, and for each target the most that a lone measurement's error can be."""

    tables: dict[str, pd.DataFrame]
    noise: pd.Series


def learn(training: Training) -> Learnt:
    """Fit the mixed model for its own sake, whichever model fills the gaps."""
    errors = training.copies.merged_errors
    fit = partial(comparative.fit_mixed_model, errors=errors, shrinkage=_SHRINKAGE, steps=_STEPS)
    models = []
    for own, columns in comparative.target_blocks(training.data, training.targets):
        table = training.data[
            columns if training.species.max() * len(columns) ** 2 < _MOST_ENTRIES else own
        ]
        models.append(fit(table, training.tree, targets=own))
    noise = pd.concat(model.noise[model.is_target] for model in models)
    if not training.has_species or training.species.max() < 2:
        return Learnt({}, noise)
    # A target is described by its own block, and a predictor by the first that has it.
    shares = [model.variance_shares() for model in models]
    first = [part[model.is_target] for part, model in zip(shares, models, strict=True)]
    tables = {
        "variance_shares": pd.concat([*first, *shares])
        .reset_index(names="trait")
        .drop_duplicates("trait", ignore_index=True)
        .round(4),
        "evolutionary_correlations": _pairs(models),
        "next_to_measure": comparative.next_to_measure(models[:_MOST_BLOCKS]).round(6),
    }
    return Learnt({name: table for name, table in tables.items() if len(table)}, noise)


def _pairs(models: list[comparative.MixedModel]) -> pd.DataFrame:
    lines = {}
    for model in models:
        correlations = model.correlations.to_numpy()
        for a, b in zip(*np.nonzero(np.triu(np.isfinite(correlations), 1)), strict=True):
            lines[model.traits[a], model.traits[b]] = round(correlations[a, b], 4)
    rows = [(*pair, value) for pair, value in lines.items()]
    return pd.DataFrame(rows, columns=["trait_a", "trait_b", "correlation"])
