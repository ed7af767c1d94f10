import pytest

import traitwise
from traitwise_plugins.studies.predict.simulation import simulate_lizards

COLUMNS = ["species", "sex", "svl", "mass", "head_width", "femur", "bite_force", "sprint_speed"]


@pytest.fixture(scope="session")
def lizards():
    simulated = simulate_lizards(species=40, individuals=400, seed=1)
    return type(simulated)(simulated.table[COLUMNS], simulated.truth[COLUMNS], simulated.tree)


@pytest.fixture(scope="session")
def result(lizards):
    targets = ["bite_force", "sprint_speed"]
    return traitwise.predict(lizards.table, tree=lizards.tree, targets=targets, draws=40, jobs=1)


@pytest.fixture(scope="session")
def folder(result, tmp_path_factory):
    return result.save(tmp_path_factory.mktemp("predict") / "out")
