"""From specimens as measured to complete, comparable variables, learning from some of them only."""

from collections.abc import Callable, Mapping

import attrs
import numpy as np

from traitwise import Bools, Floats, Ints
from traitwise_methods.assignment.damage import possible_shapes, remains
from traitwise_methods.assignment.trait_gaps import NormalGroups, by_gaps
from traitwise_methods.morphometrics import Aligned
from traitwise_methods.morphometrics.filling import missing


@attrs.frozen(eq=False)
class Variables:
    """Specimens in the frame of some training ones.

    Attributes:
        gaps: Specimens × landmarks or traits: which were filled.
        draws: For each specimen with gaps, training ones aside, what it might really be.
    """

    values: Floats
    log_sizes: Floats
    gaps: Bools
    draws: Floats = attrs.Factory(lambda: np.empty((0, 1, 0)))

    def after(self, count: int) -> "Variables":
        """Those after the training rows."""
        return Variables(self.values[count:], self.log_sizes[count:], self.gaps[count:], self.draws)

    @property
    def doubtful(self) -> Ints:
        """The rows that have gaps."""
        return np.flatnonzero(self.gaps.any(axis=1))


@attrs.frozen(eq=False)
class Landmarks:
    """Fills, superimposes and projects to the tangent space.

    Attributes:
        align: Does that for some shapes, learning only from a slice of them.
    """

    align: Callable[[Floats, slice], Aligned]

    def variables(self, shapes: Floats, groups: Ints) -> Variables:
        """Shape variables and log sizes, fitted to the first specimens, which have groups."""
        aligned = self.align(shapes, slice(len(groups)))
        values = aligned.coordinates.reshape(len(shapes), -1)
        return Variables(values, np.log(aligned.sizes), missing(shapes))

    def restored(self, references: Floats, others: Variables) -> Variables:
        """Other specimens, with what the references say of their missing landmarks."""
        damaged, values = others.doubtful, others.values.copy()
        kinds = list(by_gaps(others.gaps[damaged]))
        drawn = [possible_shapes(references, values[damaged[rows]], kept) for rows, kept in kinds]
        draws = np.concatenate(drawn)[np.concatenate([rows for rows, _ in kinds]).argsort()]
        values[damaged] = draws.mean(axis=1)
        return attrs.evolve(others, values=values, draws=draws)

    def on_kept(self, references: Floats, values: Floats, kept: Bools) -> tuple[Floats, Floats]:
        """The variables of references and others, had only some landmarks been digitised."""
        return (references, values) if kept.all() else remains(references, values, kept)


@attrs.frozen(eq=False)
class Traits:
    """Takes logarithms, standardises, and fills each gap from the specimen's other traits."""

    names: tuple[str, ...]
    logged: Bools
    units: Mapping[str, str] = attrs.Factory(dict)

    def variables(self, values: Floats, groups: Ints) -> Variables:
        """Standard scores and mean log traits, fitted to the first specimens, which have groups."""
        training = np.arange(len(values)) < len(groups)
        values = np.log(values, out=values.copy(), where=self.logged)
        known = np.ma.masked_invalid(values[training])
        centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        scores = (values - centre) / np.where(spread > 1e-12 * np.abs(centre), spread, np.inf)
        to_size = spread * self.logged / max(self.logged.sum(), 1)
        gaps = np.isnan(scores)
        if not gaps.any():
            return Variables(scores, scores @ to_size, gaps)
        model = NormalGroups.fit(scores[training], groups)
        scores[training] = model.completed(scores[training])
        doubtful = gaps.any(axis=1) & ~training
        draws = model.possible(scores[doubtful])
        scores[doubtful] = draws.mean(axis=1)
        return Variables(scores, scores @ to_size, gaps, draws)

    def on_kept(self, references: Floats, values: Floats, kept: Bools) -> tuple[Floats, Floats]:
        """The variables of references and others, had only some traits been measured."""
        return references[:, kept], values[:, kept]
