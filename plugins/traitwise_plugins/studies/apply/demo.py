"""A model of simulated lizards, and three new animals to use it on."""

from pathlib import Path

import numpy as np
import pandas as pd

import traitwise
from traitwise.phylo import brownian, pure_birth


def write_inputs(folder: Path, seed: int) -> dict[str, object]:
    rng = np.random.default_rng(seed)
    tree = pure_birth(30, rng)
    logs = 0.2 * brownian(tree, 3, rng).repeat(5, axis=0) + rng.normal(0, 0.08, (150, 3))
    size, head, strength = logs.T
    table = pd.DataFrame(
        {
            "species": np.repeat(tree.tip_names, 5),
            "svl_mm": 70 * np.exp(size),
            "head_width_mm": 11 * np.exp(size + head / 2),
            "bite_force_N": 8 * np.exp(2 * size + head + strength / 2),
        }
    ).round(2)
    new, model = table.iloc[::50], folder / "model.traitwise"
    fitted = traitwise.predict(table.drop(new.index), tree=tree, targets=["bite_force_N"], jobs=1)
    fitted.files[model.name](model)
    new.drop(columns="bite_force_N").to_csv(folder / "new_lizards.csv", index=False)
    return {"model": model, "table": folder / "new_lizards.csv"}
