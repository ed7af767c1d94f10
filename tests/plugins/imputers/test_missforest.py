import numpy as np
import pandas as pd

from traitwise_plugins.imputers.missforest import MissForest


def test_learns_from_curves_and_categories_for_its_own_and_other_rows():
    rng = np.random.default_rng(0)
    x, group = rng.normal(size=600), rng.integers(3, size=600)
    truth = pd.DataFrame(
        {"x": x, "twin": x + rng.normal(0, 0.1, 600), "y": x**2 + 3 * (group == 1)}
    )
    table = truth.mask(rng.random((600, 3)) < 0.15)
    table = table.assign(group=np.array(["a", "b", "c"])[group], empty=np.nan)
    imputer = MissForest(30, random_state=0)
    filled = pd.concat([imputer.fit_transform(table[:400]), imputer.transform(table[400:])])

    pd.testing.assert_frame_equal(filled.mask(table.isna()), table)
    assert filled["empty"].isna().all()
    errors = (filled[list(truth)] - truth)[table[list(truth)].isna()]
    for part in (errors[:400], errors[400:]):
        assert (part.abs().mean() < 0.45 * truth.std()).all()
