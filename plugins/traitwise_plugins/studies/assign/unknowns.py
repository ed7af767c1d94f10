"""What is said of each unknown: its posteriors, their stability, and its typicality."""

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, listing
from traitwise_methods.morphometrics import typicality
from traitwise_methods.morphometrics.trait_gaps import by_gaps
from traitwise_plugins.studies.assign.protocol import ReferenceCollection, Tuned
from traitwise_plugins.studies.assign.references import References
from traitwise_plugins.studies.assign.variables import Landmarks, Traits, Variables

#: A specimen with a lower typicality is flagged.
ATYPICAL = 0.01


@attrs.frozen(eq=False)
class Unknowns:
    """The specimens to assign, as variables in the references' frame, and their counts of gaps."""

    names: tuple[str, ...]
    variables: Variables
    gaps: Floats


def assignment_tables(
    collection: ReferenceCollection, references: References, tuned: Tuned, unknowns: Unknowns
) -> dict[str, pd.DataFrame]:
    """``assignments``, and ``assignments_by_components`` for the near-best values of k."""
    groups, sweep = np.array(collection.group_names, dtype=object), tuned.chosen
    shares, near = tuned.probabilities(unknowns.variables), tuned.near_best()
    tried = np.array([sweep.probabilities(unknowns.variables, k) for k in sweep.ks[near].tolist()])
    typical = _typicality(collection.kind, references, unknowns.variables)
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
    return {"assignments": assignments, "assignments_by_components": by_components}


def _typicality(kind: Landmarks | Traits, references: References, specimens: Variables) -> Floats:
    """Each specimen against the references, on only the landmarks or traits that it has."""
    chances = np.ones(len(specimens.values))
    for rows, kept in by_gaps(specimens.gaps):
        known, values = kind.on_kept(references.values, specimens.values[rows], kept)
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
