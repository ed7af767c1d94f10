"""The demo of ``predict``."""

from pathlib import Path

from traitwise import csv_text
from traitwise_plugins.studies.predict.simulation import PERFORMANCE, simulate_lizards


def write_inputs(folder: Path, seed: int) -> dict[str, object]:
    lizards = simulate_lizards(seed=seed)
    table, tree = folder / "simulated_lizards.csv", folder / "simulated_tree.nwk"
    table.write_text(csv_text(lizards.table), encoding="utf-8")
    tree.write_text(lizards.tree.to_text(), encoding="utf-8")
    return {"table": table, "tree": tree, "targets": list(PERFORMANCE)}
