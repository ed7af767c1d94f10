"""Simulated lizards, in a table shaped like that of Lailvaux et al. (2022)."""

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Tree, phylo

#: Each measurement's typical value, the power of body length that it grows with, and its module.
MORPHOLOGY = {
    "svl": (55, 1, None),
    "mass": (4.5, 3, "trunk"),
    "tail_length": (95, 1, "trunk"),
    "head_length": (14, 0.95, "head"),
    "head_width": (9, 1, "head"),
    "head_depth": (6.5, 1.05, "head"),
    "femur": (11, 1, "hind"),
    "tibia": (11.5, 1, "hind"),
    "metatarsal": (7, 0.95, "hind"),
    "hind_toe": (8, 0.9, "hind"),
    "humerus": (8.5, 1, "fore"),
    "radius": (7, 1, "fore"),
    "metacarpal": (2.5, 0.95, "fore"),
    "fore_toe": (3.5, 0.9, "fore"),
}
#: The same for performance, with the share of species in which it was measured.
PERFORMANCE = {
    "bite_force": (5, 2.2, "head", 0.6),
    "sprint_speed": (1.4, 0.4, "hind", 0.7),
    "endurance": (180, 0.6, "trunk", 0.25),
    "stamina": (14, 0.4, "trunk", 0.2),
    "jump_distance": (0.33, 0.6, "hind", 0.1),
    "jump_velocity": (1.5, 0.3, "hind", 0.1),
    "jump_acceleration": (28, 0.1, "hind", 0.1),
    "jump_power": (45, 0.4, "hind", 0.1),
    "jump_angle": (35, 0, None, 0.1),
}
_MODULES = ["trunk", "head", "hind", "fore"]


@attrs.frozen(eq=False)
class SimulatedLizards:
    """A simulated table with gaps, the same table without them, and the species' tree."""

    table: pd.DataFrame
    truth: pd.DataFrame
    tree: Tree


def simulate_lizards(species: int = 68, individuals: int = 2000, seed: int = 0) -> SimulatedLizards:
    """Simulate 14 measurements and 9 performance traits of very unevenly sampled species.

    Size and the shapes of four body modules vary along the tree, between species and between
    individuals. Performance follows them, with inherited and individual noise of its own, and males
    are larger and bite harder. Traits go unmeasured a species at a time, and jumps all together.
    """
    if not 2 <= species <= individuals:
        raise InputError("Simulate at least 2 species, and at least as many individuals.")
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(species, rng, prefix="Simulated_")
    weights = rng.lognormal(0, 1.2, species)
    counts = 1 + rng.multinomial(individuals - species, weights / weights.sum())
    of_row, is_male = np.repeat(np.arange(species), counts), rng.random(individuals) < 0.55

    def varying(inherited: float, by_species: float, by_individual: float) -> Floats:
        means = phylo.brownian(tree, inherited**2, rng)[:, 0] + rng.normal(0, by_species, species)
        values: Floats = means[of_row] + rng.normal(0, by_individual, individuals)
        return values

    size = varying(0.35, 0.08, 0.09) + 0.1 * is_male
    shapes = {module: varying(0.12, 0.03, 0.03) for module in _MODULES}
    shapes["head"] += 0.04 * is_male
    logs = {
        name: np.log(typical)
        + power * size
        + shapes.get(module or "", 0)
        + varying(0.03, 0.01, 0.03)
        for name, (typical, power, module) in MORPHOLOGY.items()
    }
    for name, (typical, power, module, _) in PERFORMANCE.items():
        expected = np.log(typical) + power * size + 1.5 * shapes.get(module or "", 0)
        logs[name] = expected + varying(0.12, 0.04, 0.12)
    logs["bite_force"] += 0.15 * is_male
    labels = {
        "species": np.array(tree.tip_names)[of_row],
        "sex": np.where(is_male, "male", "female"),
    }
    truth = pd.DataFrame(labels | {name: np.exp(values).round(3) for name, values in logs.items()})

    table = truth.copy()
    for name in list(MORPHOLOGY)[1:]:
        unmeasured = (rng.random(species) < 0.08)[of_row] | (rng.random(individuals) < 0.02)
        table.loc[unmeasured, name] = np.nan
    jumps = rng.permutation(species), rng.random(individuals)
    for name, (*_, share) in PERFORMANCE.items():
        own = rng.permutation(species), rng.random(individuals)
        turn, chance = jumps if name.startswith("jump") else own
        table.loc[(turn[of_row] >= max(2, share * species)) | (chance > 0.6), name] = np.nan
    return SimulatedLizards(table, truth, tree)
