"""Do intervals pooled over drawn categories cover the truth? Simulated; takes a few minutes.

Run it as ``python -m tests.calibration.categories 500 library``, or with ``120 study``.
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats

import traitwise
from traitwise import phylo
from traitwise_methods import categories

DRAWS, SPECIES = 20, 200


def independent(rng, missing):
    """Species that evolve nothing: a habitat adds 1 to y, and gaps depend on x."""
    habitat = rng.choice(3, SPECIES, p=[0.5, 0.3, 0.2])
    x = rng.normal(size=SPECIES) + 0.7 * (habitat == 2)
    y = 1.0 * (habitat == 1) + 0.5 * x + rng.normal(size=SPECIES)
    gaps = rng.random(SPECIES) < stats.norm.cdf(stats.norm.ppf(missing) + 0.4 * x)
    return None, pd.DataFrame({"x": x, "y": y}), habitat, gaps


def inherited(rng, missing):
    """A habitat that evolves by thresholds, with gaps that run in clades."""
    tree = phylo.pure_birth(SPECIES, rng)
    steps = rng.normal(size=(tree.n_nodes, 4)) * np.sqrt(tree.lengths / tree.height)[:, None]
    history = phylo.sum_down(tree, steps)[tree.tips]
    history -= history.mean(axis=0)
    habitat = (history[:, :3] + 0.2 * rng.normal(size=(SPECIES, 3))).argmax(axis=1)
    x = rng.normal(size=SPECIES)
    y = 1.0 * (habitat == 1) + 0.5 * x + rng.normal(size=SPECIES)
    neglect = history[:, 3] + 0.7 * rng.normal(size=SPECIES)
    table = pd.DataFrame({"x": x, "y": y}, list(tree.tip_names))
    return tree, table, habitat, neglect < np.quantile(neglect, missing)


def covers(estimates, variances, truth):
    """By Rubin's rules."""
    between = (1 + 1 / DRAWS) * np.var(estimates, ddof=1)
    total = np.mean(variances) + between
    freedom = (DRAWS - 1) * (total / max(between, 1e-12)) ** 2
    return abs(np.mean(estimates) - truth) <= stats.t.ppf(0.975, freedom) * np.sqrt(total)


def by_library(shown, tree, rng):
    draw = categories.draw_states(categories.predict_states(shown, "habitat", tree), rng)
    return [shown.assign(habitat=draw(shown[["x", "y"]])) for _ in range(DRAWS)]


def by_study(shown, tree, rng):
    """With gaps in y too."""
    table = shown.assign(y=shown["y"].mask(rng.random(SPECIES) < 0.3))
    quick = {"splitter": "random(folds=2)", "jobs": 1, "seed": int(rng.integers(10**6))}
    return traitwise.predict(table, tree=tree, targets="all", draws=DRAWS, **quick).draws


def trial(world, missing, fill, seed):
    rng = np.random.default_rng(seed)
    tree, table, habitat, gaps = world(rng, missing)
    shown = table.assign(habitat=np.where(gaps, None, np.array(list("abc"))[habitat]))
    shares, slopes = [], []
    for table in fill(shown, tree, rng):
        drawn = (table["habitat"] == "b").to_numpy()
        X = np.column_stack([np.ones(SPECIES), drawn, table["x"]])
        inverse = np.linalg.pinv(X.T @ X)
        fit = inverse @ X.T @ table["y"]
        slopes.append([fit[1], inverse[1, 1] * np.var(table["y"] - X @ fit, ddof=3)])
        # On a tree the question is the share among these very species, which has no sampling error.
        shares.append([drawn.mean(), drawn.var() / SPECIES * (tree is None)])
    share = 0.3 if tree is None else np.mean(habitat == 1)
    return {
        "share covered": covers(*np.transpose(shares), share),
        "effect covered": covers(*np.transpose(slopes), 1.0),
        "mean effect": np.mean(slopes, axis=0)[0],
    }


if __name__ == "__main__":
    count, fill = int(sys.argv[1]), {"library": by_library, "study": by_study}[sys.argv[2]]
    for world in (independent, inherited):
        for missing in (0.3, 0.6) if fill is by_library else (0.5,):
            found = pd.DataFrame(trial(world, missing, fill, 1000 + seed) for seed in range(count))
            print(world.__name__, missing, found.mean().round(3).to_dict(), flush=True)
