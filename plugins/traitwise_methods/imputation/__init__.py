"""From a model's completion of a table to what is reported: estimates, intervals and draws.

The steps of ``traitwise.predict`` that follow the fitting. Each takes a `Training` table. Here
ten species have four animals each, and the last animal's mass is unmeasured:

>>> import numpy as np, pandas as pd
>>> from traitwise import Kinds, Registry
>>> from traitwise_methods import imputation
>>> rng, species = np.random.default_rng(0), pd.Index(list("abcdefghij") * 4, name="species")
>>> length = np.linspace(10, 20, 40)
>>> mass = np.append(2 * length[:-1] + rng.normal(size=39), np.nan)
>>> table = pd.DataFrame({"length": length, "mass": mass}, species)
>>> plain = {"name": "continuous", "parameters": {"scale": "raw"}}
>>> training = imputation.Training(
...     imputation.Copies.of(table, ["mass"]),
...     Kinds.from_dict(Registry.installed(), {"length": plain, "mass": plain}),
...     imputation.Placement.of(species, None, None),
... )

The model is twice the length. Its errors on held-out cells set the width of the interval:

>>> cells = pd.DataFrame({"observed": mass, "predicted": 2 * length, "individual": range(40)})
>>> cells = cells.dropna().assign(case="measured species", baseline=30.0, spread=1.0)
>>> cells = imputation.weighted_like_gaps(training, "mass", cells.assign(weight=1.0, distance=0.0))
>>> calibrator = imputation.Calibrator(training, {"mass": imputation.calibrate(cells)}, 0.9)
>>> completion = imputation.Completion(
...     np.where(np.isnan(mass), 2 * length, mass)[:, None], np.ones((40, 1))
... )
>>> gaps = calibrator.predictions(training.copies, completion)
>>> gaps[["row", "estimate", "lower", "upper"]].round().to_numpy().tolist()
[[40.0, 40.0, 39.0, 41.0]]

Draws carry that error into completed tables, and into the species' means:

>>> draws = imputation.calibrated_draws(calibrator, completion, None, rng)
>>> int(imputation.drawn_table(calibrator, table, next(draws), rng)["mass"].count())
40
>>> means = imputation.species_means(calibrator, completion, draws, pd.Series({"mass": 1.0}))
>>> means.set_index("species").loc["j", ["n_measured", "n_predicted"]].astype(int).tolist()
[3, 1]
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
