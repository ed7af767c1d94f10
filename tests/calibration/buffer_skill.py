"""Whether a buffer tells a real relationship from mere relatedness, on simulated species.

The median skill of the default forest over 20 seeds, with 300 tips and 5 predictors.
"""

import pandas as pd

import traitwise
from traitwise_plugins.studies.compare.demo import simulate

STRONG = "phylo-buffer(level=strong)"


def skills(seed, target):
    table, tree = simulate(tips=300, predictors=5, seed=seed)
    return traitwise.compare(
        table,
        tree=tree,
        targets=target,
        predictors="x1,x2,x3,x4,x5",
        model="random-forest",
        splitter=["random", STRONG],
        control=False,
        seed=seed,
        jobs=1,
    ).metrics


def main():
    runs = (skills(seed, target) for seed in range(20) for target in ("independent", "related"))
    medians = pd.concat(runs).groupby(["trait", "splitter"]).skill.median()
    print(medians.round(3).to_string())
    assert medians["independent", "random"] > 0.1
    assert medians["independent", STRONG] <= 0
    assert (medians["related"] > 0.2).all()


if __name__ == "__main__":
    main()
