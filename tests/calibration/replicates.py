"""False positives of the ``integrate`` study on tables whose rows are not independent.

``python -m tests.calibration.replicates [DATA SETS]`` prints the table of
``docs/methods/integrate.md``. Each data set is run with the defaults, and with every row counted.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import traitwise
from traitwise import phylo

TRAITS = list("abcdef")
BLOCKS = {"one": TRAITS[:3], "two": TRAITS[3:]}


def _rows(means, counts, noise, rng, **labels):
    owners = np.repeat(np.arange(len(means)), counts)
    values = means[owners] + rng.normal(0, noise, (len(owners), len(TRAITS)))
    columns = {heading: np.array(names)[owners] for heading, names in labels.items()}
    return pd.DataFrame(values, columns=TRAITS).assign(**columns)


def trials(rng, most=3, least=3, noise=0.2):
    counts, names = rng.integers(least, most + 1, 30), [f"L{n}" for n in range(30)]
    return _rows(rng.normal(size=(30, 6)), counts, noise, rng, animal=names), {}


def species(rng, count=30, most=6, least=6, noise=0.3):
    counts, names = rng.integers(least, most + 1, count), [f"sp{n}" for n in range(count)]
    return _rows(rng.normal(size=(count, 6)), counts, noise, rng, species=names), {}


def relatives(rng, named=True, given=False, **options):
    """Brownian species; a genus is a clade younger than half the tree."""
    tree = phylo.pure_birth(40, rng)
    genus = np.arange(tree.n_nodes)
    for node, parent in enumerate(tree.parents[1:], 1):
        genus[node] = genus[parent] if tree.depths[parent] > tree.height / 2 else node
    letters = [chr(97 + n // 26) + chr(97 + n % 26) for n in range(tree.n_nodes)]
    names = [f"G{letters[genus[tip]]} {letters[tip]}" if named else f"sp{tip}" for tip in tree.tips]
    means = phylo.brownian(tree, np.eye(6), rng) / np.sqrt(tree.height)
    table = _rows(means, rng.integers(1, 7, 40), 0.3, rng, species=names)
    return table, {"tree": traitwise.Tree(tree.parents, tree.lengths, names)} if given else options


def ecology(rng):
    """Shapes with tip noise, against a diet and a climate that are heritable too."""
    tree = phylo.pure_birth(40, rng)
    values = phylo.brownian(tree, np.eye(18), rng) / np.sqrt(tree.height)
    changes = (values[:, 2:] + rng.normal(0, 0.2, (40, 16))).reshape(40, 8, 2)
    shapes = traitwise.Shapes(rng.normal(size=(8, 2)) + 0.03 * changes, tree.tip_names)
    diet = np.array(["fruit", "leaves", "seeds"])[values[:, 0].argsort().argsort() // 14]
    table = pd.DataFrame({"species": tree.tip_names, "diet": diet, "rain": values[:, 1]})
    return shapes, {"blocks": None, "tree": tree, "ecology": table}


NULLS = {
    "30 animals, 3 trials each": trials,
    "30 animals, 1 to 8 noisy trials": partial(trials, least=1, most=8, noise=1.5),
    "30 species, 6 individuals each": species,
    "30 species, 1 to 10 variable individuals": partial(species, least=1, most=10, noise=1.5),
    "5 species, 6 individuals each": partial(species, count=5),
    "40 related species, 1 to 6 each, with their tree": partial(relatives, given=True),
    "the same with no tree, but genera, and `--average`": partial(relatives, average=True),
    "the same without genera": partial(relatives, named=False, average=True),
    "shape against a heritable diet and climate, on a tree": ecology,
    "40 related species, 1 to 6 each, with no tree": relatives,
}


def rejected(simulate, count, seed, naive=False):
    rng, found = np.random.default_rng(seed), []
    for number in range(count):
        table, options = simulate(rng)
        if naive:
            options |= {"test": "rows", "individual": "none", "tree": None, "average": False}
        options = {"blocks": BLOCKS} | options
        result = traitwise.integrate(table, permutations=199, seed=number, **options)
        found.append(result.summary["p_value"] <= 0.05)
    return np.mean(found)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    with threadpool_limits(1):
        for seed, (label, simulate) in enumerate(NULLS.items()):
            rates = rejected(simulate, count, seed), rejected(simulate, count // 5, seed, True)
            print(f"| {label} | {100 * rates[0]:.1f} | {100 * rates[1]:.0f} |", flush=True)
