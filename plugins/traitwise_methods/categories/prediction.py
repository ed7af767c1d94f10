"""The probability of each state, for every gap in a categorical trait."""

from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, InputError, Ints, Tree
from traitwise.contracts import Classifier
from traitwise_methods.categories.blend import FOLDS, blend, deal_folds
from traitwise_methods.categories.evidence import gather
from traitwise_methods.categories.units import Units, belongs_to_species


@attrs.frozen(eq=False)
class StatePrediction:
    """What `predict_states` finds.

    Attributes:
        probabilities: Rows by states. A row whose unit has a known state is certain of it.
        by_species: Whether the trait was taken as one fact per species.
        units: The species or individuals that each have one state.
        codes: Each unit's known state, as a position among the columns above, or -1.
        expected: Units by states: the probabilities, were the unit's own state not known.
    """

    probabilities: pd.DataFrame
    by_species: bool
    units: Units
    codes: Ints
    expected: Floats

    @property
    def likeliest(self) -> pd.Series:
        """Each row's likeliest state."""
        return self.probabilities.idxmax(axis=1)


def predict_states(
    table: pd.DataFrame,
    trait: str,
    tree: Tree | None = None,
    *,
    classifier: Callable[[], Classifier] | None = None,
    votes: pd.DataFrame | None = None,
    by_species: bool | None = None,
    individuals: Any = None,
    wanted: Any = None,
    seed: int = 0,
) -> StatePrediction:
    """Predict a categorical trait from relatives and from every other column, gaps and all.

    Markov, Brownian and threshold models give each unit's state probabilities from all the other
    units. These and the other traits feed a logistic regression and extra trees, blended as
    p = π + a (p₁ − π) + b (p₂ − π), where π holds the states' shares and a and b are fitted out of
    sample. Without any signal, p is π.

    Args:
        table: Indexed by species, if it has any. Numbers are used as they are, so log the sizes.
        trait: The column to predict.
        tree: Matched to the index by name. A species that it lacks has no relatives.
        classifier: Makes a classifier to use in place of the blend; it gets a DataFrame.
        votes: Rows by states: another model's probabilities, to pool within each unit instead.
        by_species: Whether the trait is one fact per species; if None, `belongs_to_species`.
        individuals: A label for each row, which the copies of an individual share.
        wanted: A mask of the only rows that matter; the result is then not for drawing from.
        seed: For the forest and the folds.

    Examples:
        >>> mass = np.arange(40.0)
        >>> diet = np.where(mass < 20, "insects", "leaves").astype(object)
        >>> diet[[2, 37]] = None
        >>> found = predict_states(pd.DataFrame({"mass": mass, "diet": diet}), "diet")
        >>> found.likeliest[[2, 37]].tolist()
        ['insects', 'leaves']
    """
    row_codes, states = pd.factorize(table[trait], sort=True)
    if not len(states):
        raise InputError(f"{trait} has no known state to learn from.")
    if by_species is None:
        by_species = belongs_to_species(table[trait])
    units, rng = Units.of(table[trait], tree, by_species, individuals), np.random.default_rng(seed)
    recorded = units.shares(row_codes, len(states))
    known = ~np.isnan(recorded[:, 0])
    codes = np.where(known, recorded.argmax(axis=1), -1)
    # Half a unit in each state keeps every one possible.
    counts = np.bincount(codes[known], minlength=len(states)) + 0.5
    shares = counts / counts.sum()
    gaps = ~known
    if wanted is not None:
        gaps &= np.bincount(units.of_row, wanted) > 0
    expected = np.tile(shares, (len(codes), 1))
    can_learn = np.count_nonzero(counts > 1) > 1 and known.sum() >= FOLDS
    for asked, whole_species in _cases(units, known, gaps) if can_learn else ():
        groups = units.species if whole_species else np.arange(len(codes))
        others = table.drop(columns=trait)
        evidence = partial(gather, others, units, codes, shares, asked, whole_species, rng)
        if votes is not None:
            fitted = units.means(votes.reindex(columns=states, fill_value=0).to_numpy(float))
        elif classifier is None:
            fitted = blend(evidence(), codes, shares, groups, rng)
        else:
            features = pd.DataFrame(evidence(compact=True), units.index).add_prefix("x")
            folds = deal_folds(codes, groups, rng) if wanted is None else np.where(known, 0, -1)
            fitted = _classified(classifier, features, codes, shares, folds)
        trust = known.sum() / (known.sum() + 1)
        expected[asked | known] = (shares + trust * (fitted - shares))[asked | known]
    found = np.where(known[:, None], recorded, expected)[units.of_row]
    found[row_codes >= 0] = np.eye(len(states))[row_codes[row_codes >= 0]]
    return StatePrediction(
        pd.DataFrame(found, table.index, list(states)), by_species, units, codes, expected
    )


def _cases(units: Units, known: Bools, gaps: Bools) -> list[tuple[Bools, bool]]:
    """The gaps that each need a fit, the most numerous last, and whether their species is unknown.

    What is learnt from individuals that see their own species does not hold for those that cannot.
    """
    counts = np.bincount(units.species, known)
    is_apart = counts.max() > 1 and np.count_nonzero(counts) >= FOLDS
    strangers = is_apart & (counts[units.species] == 0)
    cases = [(gaps & (strangers == way), way) for way in (False, True)]
    return sorted((case for case in cases if case[0].any()), key=lambda case: case[0].sum())


def _classified(
    classifier: Callable[[], Classifier],
    features: pd.DataFrame,
    codes: Ints,
    shares: Floats,
    folds: Ints,
) -> Floats:
    """As `blend`, by any classifier. A state that was seen only once keeps its overall share."""
    found = np.tile(shares, (len(codes), 1))
    for fold in np.unique(folds):
        fitted, asked = (folds >= 0) & (folds != fold), folds == fold
        if len(seen := np.flatnonzero(np.bincount(codes[fitted]) > 1)) > 1:
            fitted &= np.isin(codes, seen)
            model = classifier().fit(features[fitted], codes[fitted])
            found[np.ix_(asked, seen)] = model.predict_proba(features[asked]) * shares[seen].sum()
    return found
