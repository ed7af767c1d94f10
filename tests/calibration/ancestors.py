"""How often ancestors' intervals hold the truth, and signal's tests reject a trait without any.

python -m tests.calibration.ancestors [DATA_SETS]
"""

import sys

import numpy as np
import pandas as pd

from traitwise import phylo
from traitwise_methods import comparative

TIPS = 100
SCENARIOS = {
    "Brownian": {},
    "noisy tips": {"noise": 0.5},
    "1 to 5 individuals": {"noise": 0.5, "most": 5},
    "individuals, half of the species unmeasured": {"noise": 0.5, "most": 5, "gaps": 0.5},
    "branch rates log-normal": {"spread": 1},
}


def coverages(rng, noise=0.0, most=1, gaps=0.0, spread=0.0):
    """Under the default, and under Brownian motion on plain means, as fastAnc has it."""
    tree = phylo.pure_birth(TIPS, rng)
    rates = rng.lognormal(0, spread, tree.n_nodes)
    truth = phylo.sum_down(tree, rng.normal(0, np.sqrt(rates * tree.lengths)))
    tips = np.repeat(np.arange(TIPS), rng.integers(1, most + 1, TIPS) * (rng.random(TIPS) >= gaps))
    values = pd.Series(rng.normal(truth[tree.tips[tips]], noise), np.array(tree.tip_names)[tips])
    plain = comparative.ancestors(
        values.groupby(level=0).mean(), tree, evolution=comparative.Brownian()
    )
    inner = truth[~tree.is_tip]
    return [
        np.mean((nodes["lower"] < inner) & (inner < nodes["upper"]))
        for nodes in (comparative.ancestors(values, tree).values, plain.values)
    ]


def rejections(rng):
    tree = phylo.pure_birth(TIPS, rng)
    found = comparative.signal(rng.normal(size=TIPS), tree, permutations=199)
    return found.lambda_p_value <= 0.05, found.k_p_value <= 0.05


if __name__ == "__main__":
    count, rng = int((sys.argv[1:] or [500])[0]), np.random.default_rng(16)
    print("| data | default | Brownian motion on means |\n| --- | --: | --: |")
    for name, settings in SCENARIOS.items():
        default, plain = np.mean([coverages(rng, **settings) for _ in range(count)], axis=0)
        print(f"| {name} | {default:.1%} | {plain:.1%} |", flush=True)
    by_lambda, by_k = np.mean([rejections(rng) for _ in range(count)], axis=0)
    print(f"Without signal, λ's test rejects {by_lambda:.1%} and K's {by_k:.1%}.")
