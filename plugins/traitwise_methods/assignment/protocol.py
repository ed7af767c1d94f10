"""The whole procedure in one call, from arrays or DataFrames."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from traitwise import Choice, Component, Floats, InputError, Shapes
from traitwise_methods import morphometrics
from traitwise_methods.assignment.references import ReferenceCollection, Steps
from traitwise_methods.assignment.sweeps import LDA, Rules
from traitwise_methods.assignment.unknowns import Assignment
from traitwise_methods.assignment.variables import Landmarks, Traits
from traitwise_methods.morphometrics.filling import fill_by_spline, reference_shape
from traitwise_methods.morphometrics.labelled import in_order, labels_of


def assign(
    references: Shapes | ArrayLike,
    groups: ArrayLike,
    unknowns: Shapes | ArrayLike | None = None,
    *,
    remove: Mapping[str, ArrayLike] | None = None,
    allometry: bool | None = None,
    priors: Mapping[str, float] | None = None,
    classifier: Callable[[], Any] | None = None,
    seed: int = 0,
) -> Assignment:
    """Assign specimens to the groups of some references, after Chiari and Claude (2012).

    Landmarks are superimposed on the references' mean; traits are standardised, positive ones as
    logarithms. Allometry and confounders are projected out, and the rest is reduced to principal
    components. On the first k, a group's posterior is proportional to its prior times
    exp(−½ w D²), for the Mahalanobis distance D from its mean. Leave-one-out chooses k, and the
    weight w that makes posteriors no surer than it justifies. For the error rate, use `validate`.

    Shapes and pandas objects are matched by their labels, and arrays by position. Gaps are allowed.

    Args:
        references: A row of traits, or landmarks as digitised, for each individual.
        groups: Each reference's group.
        unknowns: The specimens to assign, measured in the same way.
        remove: By name, a confounder of each reference: floats for a trend, or else levels.
        allometry: Whether to project it out; if None, leave-one-out decides.
        priors: By group; if None, they follow the groups' sizes.
        classifier: Makes one with ``fit`` and ``predict_proba``, to use in place of the distances.

    Examples:
        >>> groups = np.repeat(["east", "west"], 20)
        >>> traits = np.random.default_rng(0).normal(size=(40, 3)) + 4 * (groups == "west")[:, None]
        >>> found = assign(traits, groups, [[0, 0, 0], [4, np.nan, 4], [30, -30, 30]]).assignments
        >>> found["assigned"].tolist()[:2], found["flags"].tolist()
        (['east', 'west'], ['', '', 'atypical'])
    """
    measured, ids = _measured(references)
    new, names = (measured[:0], None) if unknowns is None else _measured(unknowns)
    kind: Landmarks | Traits = Landmarks(_superimposed)
    if measured.ndim == 2:
        traits = labels_of(references, axis=1)
        new = new if unknowns is None else in_order(unknowns, traits, axis=1).astype(float)
        logged = np.logical_not(np.fmin.reduce(np.vstack([measured, new])) <= 0)
        kind = Traits(tuple(traits or _numbered(len(logged))), logged)

    group_names, codes = np.unique(in_order(groups, ids).astype(str), return_inverse=True)
    if len(codes) != len(measured) or len(group_names) < 2 or np.bincount(codes).min() < 2:
        raise InputError("Give each reference's group, with two or more groups of two or more.")
    confounders = {}
    for name, given in (remove or {}).items():
        values = in_order(given, ids)
        is_trend = values.dtype.kind == "f"
        confounders[name] = values if is_trend else np.unique(values, return_inverse=True)[1]
    ids, individuals = ids or _numbered(len(codes)), np.arange(len(codes))
    collection = ReferenceCollection(
        kind, measured, tuple(ids), individuals, codes, tuple(group_names.tolist()), confounders
    )

    obstacle = collection.why_no_sizes() if allometry is not False else ""
    if allometry and obstacle:
        raise InputError(f"Allometry cannot be removed, as {obstacle}.")
    tried = (False, True) if allometry is None and not obstacle else (bool(allometry),)
    stated = {str(name): prior for name, prior in (priors or {}).items()}
    weights = np.array([stated[name] for name in group_names]) if stated else np.bincount(codes)
    steps = (morphometrics.Burnaby, morphometrics.RemoveEffect, morphometrics.Pca)
    burnaby, removal, reduction = (_choice("transformer", step) for step in steps)
    rules = Rules(
        weights / weights.sum(), tried, None, Steps(burnaby, removal, reduction, seed), seed
    )
    chosen = LDA if classifier is None else _choice("classifier", classifier)
    return Assignment.of(collection, chosen, rules, names or _numbered(len(new)), new)


def _measured(specimens: Shapes | ArrayLike) -> tuple[Floats, list[str] | None]:
    if isinstance(specimens, Shapes):
        return specimens.coordinates, list(specimens.ids)
    return np.asarray(specimens, dtype=np.float64), labels_of(specimens)


def _numbered(count: int) -> list[str]:
    return [str(number + 1) for number in range(count)]


def _choice(role: str, factory: Callable[[], Any]) -> Choice:
    name = getattr(factory, "__name__", role)
    return Choice(role, Component(name, "", factory), name)


def _superimposed(shapes: Floats, training: slice) -> morphometrics.Aligned:
    if np.isnan(shapes).any():
        shapes = fill_by_spline(shapes, reference_shape(shapes[training]))
    aligned = morphometrics.procrustes(shapes[training]).align(shapes)
    return morphometrics.Aligned(aligned, morphometrics.centroid_sizes(shapes))
