"""What ``predict`` claims, beside the truth, where real measurements are hidden as labs lose them.

Run ``python -m tests.calibration.real_gaps``; it needs the tables in ``../shared``.
"""

import sys

import numpy as np
import pandas as pd

import traitwise
from tests.benchmarks.harness import SHARED

REPEATS = 4


def read(name):
    folder = SHARED / "traits" / name
    return pd.read_csv(folder / "traits.csv"), traitwise.read_trees(folder / "tree.nwk")[0]


def mammals(rng):
    table, tree = read("pantheria-mammals")
    table = table[["species", "order", "family", "AdultBodyMass_g", "GestationLen_d"]].dropna()
    table = table[tree.locate(table.species) >= 0]
    return table.sample(500, random_state=rng).reset_index(drop=True), tree


def maximum_temperature_missing_with_the_minimum(rng):
    table, tree = read("lizard-species-traits")
    together = ["body_temp_max_mean_C", "body_temp_min_mean_C"]
    table = table[["species", "activity", "max_svl_mm", "latitude", *together]]
    table = table.dropna(subset=together).reset_index(drop=True)
    return table, rng.random(len(table)) < 0.3, together, tree


def mammals_not_in_the_tree(rng):
    table, tree = mammals(rng)
    hidden = rng.random(len(table)) < 0.25
    return table, hidden, ["GestationLen_d"], tree.prune(tree.locate(table.species[~hidden]))


def whole_genera_not_in_the_tree(rng):
    table, tree = mammals(rng)
    genera, _ = pd.factorize(table.species.str.split("[_ ]").str[0])
    hidden = (rng.random(len(table)) < 0.25)[genera]
    return table, hidden, ["GestationLen_d"], tree.prune(tree.locate(table.species[~hidden]))


def mammals_with_no_tree(rng):
    table, _ = mammals(rng)
    return table, rng.random(len(table)) < 0.25, ["GestationLen_d"], None


def whole_families_unmeasured(rng):
    table, tree = mammals(rng)
    hidden = (rng.random(len(table)) < 0.25)[pd.factorize(table.family)[0]]
    return table, hidden, ["GestationLen_d"], tree


def whole_studies_unmeasured(rng):
    table, tree = read("lepidosaur-bite")
    table = table[["species", "study", "svl_mm", "head_width_mm", "bite_force_N"]]
    hidden = (rng.random(len(table)) < 0.25)[pd.factorize(table.study)[0]]
    return table, hidden, ["bite_force_N"], tree


def check(scenario):
    lines = []
    for seed in range(REPEATS):
        whole, hidden, columns, tree = scenario(np.random.default_rng(seed))
        table, target = whole.copy(), columns[0]
        table.loc[hidden, columns] = np.nan
        result = traitwise.predict(table, tree=tree, targets=[target], jobs=1)
        cells, truth = result.predictions, whole[target][hidden].to_numpy()
        scale = np.log if target in result.summary["log_scale"] else np.asarray
        errors = scale(cells.estimate) - scale(truth)
        covered = (cells.lower <= truth) & (truth <= cells.upper)
        expected = result.summary["expected_rmse"][target]
        lines.append([covered.mean(), np.mean(errors**2), expected**2])
    covered, real, expected = np.mean(lines, axis=0) ** [1, 0.5, 0.5]
    name = scenario.__name__.replace("_", " ")
    print(f"| {name} | {covered:.0%} | {real:#.3g} | {expected:#.3g} |", flush=True)


if __name__ == "__main__":
    for each in (
        maximum_temperature_missing_with_the_minimum,
        mammals_not_in_the_tree,
        whole_genera_not_in_the_tree,
        mammals_with_no_tree,
        whole_families_unmeasured,
        whole_studies_unmeasured,
    ):
        if all(word in each.__name__ for word in sys.argv[1:]):
            check(each)
