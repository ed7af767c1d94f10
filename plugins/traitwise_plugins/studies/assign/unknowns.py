"""What is said of each unknown: its posteriors, their stability, and its typicality."""

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Shapes, listing
from traitwise_methods.morphometrics import canonical_axes, typicality
from traitwise_methods.morphometrics.trait_gaps import by_gaps
from traitwise_plugins.studies.assign.protocol import ReferenceCollection, Tuned
from traitwise_plugins.studies.assign.references import References
from traitwise_plugins.studies.assign.variables import Landmarks, Traits, Variables

#: A specimen with a lower typicality is flagged.
ATYPICAL = 0.01
#: A size this many times beyond all the references' is in another unit.
_OTHER_UNIT = 5


@attrs.frozen(eq=False)
class Unknowns:
    """The specimens to assign, as variables in the references' frame, and their counts of gaps."""

    names: tuple[str, ...]
    variables: Variables
    gaps: Floats


def assignment_tables(
    collection: ReferenceCollection, references: References, tuned: Tuned, unknowns: Unknowns
) -> dict[str, pd.DataFrame]:
    """``assignments``, those at the near-best values of k, and ``discriminant_scores``."""
    groups, sweep = np.array(collection.group_names, dtype=object), tuned.chosen
    shares, near = tuned.probabilities(unknowns.variables), tuned.near_best()
    tried = np.array([sweep.probabilities(unknowns.variables, k) for k in sweep.ks[near].tolist()])
    typical = _typicality(
        collection.kind, references, unknowns.variables, sweep.components.use_size
    )
    assignments = pd.DataFrame(
        {
            "id": unknowns.names,
            "assigned": groups[shares.argmax(axis=1)],
            **{f"p_{name}": shares[:, at] for at, name in enumerate(groups)},
            "typicality": typical,
            "stability": (tried.argmax(axis=2) == shares.argmax(axis=1)).mean(axis=0),
            "flags": np.where(typical < ATYPICAL, "atypical", ""),
            "missing": unknowns.gaps,
        }
    )
    count = len(unknowns.names)
    by_components = pd.DataFrame(
        {
            "id": np.repeat(np.array(unknowns.names, dtype=object), len(near)),
            "components": np.tile(sweep.ks[near], count),
            "error_rate": np.tile(sweep.errors[near] / sweep.individuals, count),
            "assigned": groups[tried.argmax(axis=2).T.ravel()],
            "posterior": tried.max(axis=2).T.ravel(),
        }
    )
    unmeasured = unknowns.gaps == collection.measured.shape[1]
    assignments.loc[unmeasured, "assigned":"stability"] = np.nan
    assignments.loc[unmeasured, "flags"] = "unmeasured"
    by_components = by_components[~np.repeat(unmeasured, len(near))]
    scores = _discriminant_scores(collection, references, tuned, unknowns)
    scores.insert(2, "assigned", [None] * len(references) + list(assignments["assigned"]))
    return {
        "assignments": assignments,
        "assignments_by_components": by_components,
        "discriminant_scores": scores[scores["group"].notna() | scores["assigned"].notna()],
    }


def require_sizes(references: References, tuned: Tuned, unknowns: Unknowns, shapes: Shapes) -> None:
    """If the model uses size, refuse unknowns whose sizes are not in the references' unit."""
    if not tuned.chosen.components.needs_sizes(references.values[:1]):
        return
    shapes.require_sizes("This model")
    sizes, known, margin = unknowns.variables.log_sizes, references.log_sizes, np.log(_OTHER_UNIT)
    if (odd := (sizes < known.min() - margin) | (sizes > known.max() + margin)).any():
        raise InputError(
            f"This model uses size, but {listing(np.array(unknowns.names)[odd])} are {_OTHER_UNIT} "
            "or more times beyond every reference; give them in the references' unit."
        )


def _discriminant_scores(
    collection: ReferenceCollection, references: References, tuned: Tuned, unknowns: Unknowns
) -> pd.DataFrame:
    """Individuals on the canonical axes of the chosen components, as ``MASS::lda`` scales them.

    Where there is only one such axis, the leading variation within groups follows it.
    """
    components, count = tuned.chosen.components, len(collection.group_names)
    new = components.scores(unknowns.variables.values, unknowns.variables.log_sizes)
    rows = np.vstack([components.known, new]) - components.known.mean(axis=0)
    k = max(min(tuned.k, len(references) - count - components.removed.shape[1] - 1), 1)
    axes, _ = canonical_axes(components.known[:, :k], references.groups)
    scores = pd.DataFrame(rows[:, :k] @ axes[:, : count - 1]).rename(
        columns=lambda at: f"LD{at + 1}"
    )
    if scores.shape[1] == 1 and rows.shape[1] > 1:
        scores["within"] = rows[:, :k] @ axes[:, 1] if k > 1 else rows[:, 1] / rows[:, 1].std()
    firsts = np.unique(collection.individuals, return_index=True)[1]
    groups = [collection.group_names[group] for group in references.groups]
    scores.insert(0, "id", [*np.array(collection.names, dtype=object)[firsts], *unknowns.names])
    scores.insert(1, "group", groups + [None] * len(new))
    return scores


def _typicality(
    kind: Landmarks | Traits, references: References, specimens: Variables, use_size: bool
) -> Floats:
    """Each specimen against the references, on only the landmarks or traits that it has."""
    chances = np.ones(len(specimens.values))
    for rows, kept in by_gaps(specimens.gaps):
        known, values = kind.on_kept(references.values, specimens.values[rows], kept)
        if use_size:
            known = np.column_stack([known, references.log_sizes])
            values = np.column_stack([values, specimens.log_sizes[rows]])
        if known.size and known.std(axis=0).max() > 1e-10:
            chances[rows] = typicality(known, references.groups, values)
    return chances


def assignment_verdicts(assignments: pd.DataFrame) -> list[str]:
    """The unknowns in a sentence or two."""
    if assignments.empty:
        return ["No specimen has an empty group, so there were no unknowns to assign."]
    counts = assignments["assigned"].value_counts()
    verdicts = [f"Assigned {listing(f'{n:,} to {name}' for name, n in counts.items()) or 'none'}."]
    incomplete = (assignments["missing"] > 0) & assignments["assigned"].notna()
    doubts = {
        "Unlike every group, so the posteriors mean little": assignments["flags"] == "atypical",
        "Assigned otherwise at some near-best number of components": assignments["stability"] < 1,
        "Incomplete, so go by their posteriors and not the error rate": incomplete,
        "Not assigned, as nothing was measured": assignments["flags"] == "unmeasured",
    }
    named = ((doubt, assignments["id"][rows]) for doubt, rows in doubts.items())
    return verdicts + [f"{doubt}: {listing(ids)}." for doubt, ids in named if len(ids)]
