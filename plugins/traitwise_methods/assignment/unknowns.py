"""What is said of each unknown: its posteriors, their stability, and its typicality."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Choice, Floats, InputError, Ints, Shapes, listing
from traitwise_methods.assignment.references import ReferenceCollection, References
from traitwise_methods.assignment.sweeps import Rules, Tuned, sweep, tune
from traitwise_methods.assignment.trait_gaps import by_gaps
from traitwise_methods.assignment.variables import Variables
from traitwise_methods.morphometrics import canonical_axes, typicality

#: A specimen with a lower typicality is flagged.
ATYPICAL = 0.01
#: A size this many times beyond all the references' is in another unit.
_OTHER_UNIT = 5


@attrs.frozen(eq=False)
class Assignment:
    """A classifier tuned to some references, and what it makes of the unknowns.

    Attributes:
        tuned: The choices of the inner loop; ``tuned.k`` is the number of components.
        unknowns: Their variables, in the references' frame.
        gaps: How many landmarks or traits each of them lacked.
    """

    collection: ReferenceCollection
    classifier: Choice
    rules: Rules
    references: References
    tuned: Tuned
    names: tuple[str, ...]
    unknowns: Variables
    gaps: Ints

    @classmethod
    def of(
        cls,
        collection: ReferenceCollection,
        classifier: Choice,
        rules: Rules,
        names: Sequence[str],
        measured: Floats,
        gaps: Ints | None = None,
    ) -> Self:
        """From unknowns as measured; give their ``gaps`` if some have been filled since."""
        references, unknowns = collection.everyone(measured)
        tuned, gaps = (
            tune(references, classifier, rules),
            unknowns.gaps.sum(axis=1) if gaps is None else gaps,
        )
        return cls(collection, classifier, rules, references, tuned, tuple(names), unknowns, gaps)

    def by(self, classifier: Choice) -> Self:
        """The same, by another classifier."""
        tuned = tune(self.references, classifier, self.rules)
        return attrs.evolve(self, classifier=classifier, tuned=tuned)

    @cached_property
    def assignments(self) -> pd.DataFrame:
        """A line for each unknown: ``assigned``, each posterior, ``typicality`` and ``flags``.

        ``stability`` is the share of near-best numbers of components that assign it alike.
        """
        posteriors, typical = self.tuned.probabilities(self.unknowns), self._typicality()
        agree = self._near_best.argmax(axis=2) == posteriors.argmax(axis=1)
        table = pd.DataFrame(
            {
                "id": self.names,
                **self.collection.posterior_columns(posteriors),
                "typicality": typical,
                "stability": agree.mean(axis=0),
                "flags": np.where(typical < ATYPICAL, "atypical", ""),
                "missing": self.gaps,
            }
        )
        unmeasured = self.gaps == self.collection.measured.shape[1]
        table.loc[unmeasured, "assigned":"stability"] = np.nan
        table.loc[unmeasured, "flags"] = "unmeasured"
        return table

    def tables(self) -> dict[str, pd.DataFrame]:
        """``assignments``, those at the near-best values of k, and ``discriminant_scores``."""
        return {
            "assignments": self.assignments,
            "assignments_by_components": self._by_components(),
            "discriminant_scores": self._discriminant_scores(),
        }

    def error_by_components(self) -> pd.DataFrame:
        """The inner loop's errors for each k, with and without each correction.

        The lowest is the best of many tries, and flatters; `validate` gives the rate to quote.
        """
        references, rules, tuned = self.references, self.rules, self.tuned
        sweeps = [(found, bool(references.confounders)) for found in tuned.sweeps]
        if references.confounders:
            kept = (
                sweep(references, self.classifier, rules, a, remove=False) for a in rules.allometry
            )
            sweeps += [(found, False) for found in kept if found]
        curves = (
            {
                "components": found.ks,
                "allometry": found.allometry,
                "confounder_removed": removed,
                "errors": found.errors,
                "error_rate": found.errors / found.individuals,
                "brier": found.brier,
                "chosen": (found.ks == tuned.k) & (found is tuned.chosen),
            }
            for found, removed in sweeps
        )
        return pd.concat(map(pd.DataFrame, curves), ignore_index=True)

    def require_sizes(self, shapes: Shapes) -> None:
        """If the model uses size, refuse unknowns whose sizes are not in the references' unit."""
        if not self.tuned.chosen.components.needs_sizes(self.references.values[:1]):
            return
        shapes.require_sizes("This model")
        sizes, known, margin = (
            self.unknowns.log_sizes,
            self.references.log_sizes,
            np.log(_OTHER_UNIT),
        )
        if (odd := (sizes < known.min() - margin) | (sizes > known.max() + margin)).any():
            raise InputError(
                f"This model uses size, but {listing(np.array(self.names)[odd])} are {_OTHER_UNIT} "
                "or more times beyond every reference; give them in the references' unit."
            )

    @cached_property
    def _near_best(self) -> Floats:
        """Near-best values of k × unknowns × groups: the posteriors."""
        chosen = self.tuned.chosen
        ks = chosen.ks[self.tuned.near_best()].tolist()
        return np.array([chosen.probabilities(self.unknowns, k) for k in ks])

    def _by_components(self) -> pd.DataFrame:
        chosen, near, count = self.tuned.chosen, self.tuned.near_best(), len(self.names)
        groups = np.array(self.collection.group_names, dtype=object)
        table = pd.DataFrame(
            {
                "id": np.repeat(np.array(self.names, dtype=object), len(near)),
                "components": np.tile(chosen.ks[near], count),
                "error_rate": np.tile(chosen.errors[near] / chosen.individuals, count),
                "assigned": groups[self._near_best.argmax(axis=2).T.ravel()],
                "posterior": self._near_best.max(axis=2).T.ravel(),
            }
        )
        return table[np.repeat(self.assignments["assigned"].notna().to_numpy(), len(near))]

    def _discriminant_scores(self) -> pd.DataFrame:
        """Individuals on the canonical axes of the chosen components, as ``MASS::lda`` scales them.

        Where there is only one such axis, the leading variation within groups follows it.
        """
        collection, references, components = (
            self.collection,
            self.references,
            self.tuned.chosen.components,
        )
        new = components.scores(self.unknowns.values, self.unknowns.log_sizes)
        rows = np.vstack([components.known, new]) - components.known.mean(axis=0)
        count = len(collection.group_names)
        k = max(min(self.tuned.k, len(references) - count - components.removed.shape[1] - 1), 1)
        axes, _ = canonical_axes(components.known[:, :k], references.groups)
        scores = {
            f"LD{at}": each for at, each in enumerate((rows[:, :k] @ axes[:, : count - 1]).T, 1)
        }
        if len(scores) == 1 and rows.shape[1] > 1:
            scores["within"] = rows[:, :k] @ axes[:, 1] if k > 1 else rows[:, 1] / rows[:, 1].std()
        firsts = np.unique(collection.individuals, return_index=True)[1]
        labels = {
            "id": [*(collection.names[first] for first in firsts), *self.names],
            "group": [collection.group_names[at] for at in references.groups] + [None] * len(new),
            "assigned": [None] * len(references) + list(self.assignments["assigned"]),
        }
        return pd.DataFrame(labels | scores).dropna(subset=["group", "assigned"], how="all")

    def _typicality(self) -> Floats:
        """Each unknown against the references, on only the landmarks or traits that it has."""
        references, unknowns, chances = self.references, self.unknowns, np.ones(len(self.names))
        for rows, kept in by_gaps(unknowns.gaps):
            known, values = self.collection.kind.on_kept(
                references.values, unknowns.values[rows], kept
            )
            if self.rules.steps.use_size:
                known = np.column_stack([known, references.log_sizes])
                values = np.column_stack([values, unknowns.log_sizes[rows]])
            if known.size and known.std(axis=0).max() > 1e-10:
                chances[rows] = typicality(known, references.groups, values)
        return chances
