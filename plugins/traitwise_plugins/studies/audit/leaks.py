"""The protocol of Lailvaux et al. (2022), leaks and all. Only scores leave this module.

The whole table is imputed, the base layer is cross-validated over it, and then the meta layer is
cross-validated over the base layer's output.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
import pandas as pd
from sklearn.base import clone

from traitwise import Context, Floats, InputError, Ints
from traitwise.validation import scores
from traitwise_plugins.evaluation.features import Features
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.steps import Step
from traitwise_plugins.evaluation.validation import HeldOut


@attrs.frozen(eq=False)
class _Completed:
    """One target of the completed table, with its predictors and each row's fold."""

    X: Any
    y: Floats
    folds: Ints
    stack: Step

    def base_layer(self, fold: int) -> Floats:
        """Base regressors by the fold's rows."""
        tested = self.folds == fold
        bases = self.stack.estimator.fit_bases(
            self.X[~tested], self.y[~tested], self.folds[~tested]
        )
        return np.array([base.predict(self.X[tested]) for base in bases])

    def meta_layer(self, outputs: Floats, fold: int) -> Floats:
        """For the fold's rows: predictions from residuals, from predictions, and the mean."""
        own, tested = self.stack.estimator, self.folds == fold
        published = clone(own).set_params(passthrough=True)
        known = self.X[~tested], self.y[~tested], self.folds[~tested]
        found = []
        # The leak: a tested row's residual is made from its own answer.
        for stack, columns in [(published, self.y - outputs), (own, outputs)]:
            meta = stack.fit_meta(*known, columns[:, ~tested])
            found.append(meta.predict(stack.meta_input(self.X[tested], columns[:, tested])))
        return np.array([*found, np.full(tested.sum(), self.y[~tested].mean())])


def leaky_scores(
    context: Context,
    data: pd.DataFrame,
    honest: Sequence[HeldOut],
    model: Pipeline,
    supplies: dict[str, Any],
) -> list[dict[str, dict[str, float]]]:
    """For each target, the scores of each leaky protocol.

    Measured rows keep their honest folds, and the imputed ones are dealt among them.
    """
    imputer = model.features(**supplies).imputer
    table = Features(imputer, [], keeps_categories=False).fit_transform(data)
    if table.isna().any(axis=None) or table.shape[1] < 2:
        raise InputError("audit needs predictors, and an --imputer that fills all their gaps.")
    rng, stack = np.random.default_rng(context.options.seed), model.regressor(**supplies)
    found = []
    for held_out in honest:
        target, measured = held_out.target, held_out.rows
        numbers, own = np.unique(held_out.folds, return_inverse=True)
        folds = rng.permutation(len(data)) % (count := len(numbers))
        folds[measured] = own
        measured = np.unique(measured)
        y = table[target].to_numpy(float)
        completed = _Completed(stack.view(table.drop(columns=target)), y, folds, stack)
        unsort = np.argsort(np.argsort(folds, kind="stable"))
        parts = context.run_folds(completed.base_layer, range(count), f"{target}, leaky base")
        work = partial(completed.meta_layer, np.hstack(parts)[:, unsort])
        parts = context.run_folds(work, range(count), f"{target}, leaky meta")
        by_residuals, by_predictions, mean = np.hstack(parts)[:, unsort]
        found.append(
            {
                "published": scores(y, by_residuals, mean),
                "no-residuals": scores(y, by_predictions, mean),
                "measured-only": scores(y[measured], by_predictions[measured], mean[measured]),
            }
        )
    return found
