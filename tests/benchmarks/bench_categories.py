"""One fit and fill of the real tables' categorical traits, beside R's missForest."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import traitwise
from tests.benchmarks.harness import SHARED, Comparison, r_seconds, r_text, seconds
from traitwise_methods import categories


def comparisons():
    if not SHARED.is_dir():
        return
    for task in json.loads((SHARED / "traits" / "category_tasks.json").read_text()).values():
        folder, targets = SHARED / "traits" / task["dataset"], task["targets"]
        frame = pd.read_csv(folder / "traits.csv")[["species", *task["predictors"], *targets]]
        if len(frame) >= 2000:
            frame.loc[np.random.default_rng(0).random(len(frame)) < 0.25, targets] = np.nan
            yield compared(
                task["dataset"], frame, targets, traitwise.read_tree(folder / "tree.nwk")
            )


def compared(name, frame, targets, tree):
    table, registry = traitwise.read_table(frame), traitwise.Registry.installed()
    traits = table.traits(list(frame)[1:])

    def fill():
        data = traitwise.Kinds.find(registry, table, list(traits)).encode(traits)
        return [categories.predict_states(data, target, tree).likeliest for target in targets]

    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(file := Path(folder, "table.csv"), index=False)
        setup = f"d <- read.csv({r_text(file)}, na.strings='', stringsAsFactors=TRUE)"
        theirs = r_seconds(["missForest"], setup, "missForest(d[-1], num.threads=1)")
    what = f"categories, {name}, {len(frame):,} rows"
    return Comparison(what, seconds(fill), "missForest, without the tree", theirs, 10)
