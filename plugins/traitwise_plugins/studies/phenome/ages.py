"""Time as users give and read it: ages before the present, or before the youngest tip."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise import Context, Floats, InputError, Tree, option
from traitwise_methods import markov
from traitwise_plugins.studies.phenome.options import PhenomeOptions

#: A tree whose height is outside these bounds is hardly in millions of years.
_LEAST_HEIGHT, _MOST_HEIGHT = 2, 4600


@attrs.frozen
class Ages:
    """The ages that a tree spans.

    Attributes:
        youngest: That of the youngest tip that is analysed.
        dated: Whether they are millions of years before the present.
        bins: The bins of time for which rates are wanted.
    """

    youngest: float
    root: float
    dated: bool
    bins: str | Sequence[float]

    @classmethod
    def of(cls, options: PhenomeOptions, context: Context, tree: Tree, whole: Tree) -> Self:
        """Unless told otherwise, several tips that end together are taken to be living.

        Ages are read off the ``whole`` tree, whose youngest tips may have no characters.
        """
        before_latest = whole.height - whole.depths[whole.tips]
        gap = float(before_latest[whole.locate(tree.tip_names)].min())
        youngest = (options.youngest or 0.0) + gap * (gap > 1e-6 * whole.height)
        bins, in_ma = _bins(options.bins), _LEAST_HEIGHT <= whole.height <= _MOST_HEIGHT
        living = np.count_nonzero(before_latest < 0.001 * whole.height)
        dated = options.youngest is not None or bool(in_ma and living >= max(3, whole.n_tips / 10))
        if gap > 0.01 * whole.height:
            context.note(
                f"Ages, and --youngest, go by {whole.tip_names[before_latest.argmin()]}, the "
                f"tree's youngest tip. The species that are analysed end {gap:.4g} before it."
            )
        if not dated and isinstance(bins, str):
            raise InputError(
                f"--bins {bins} needs the age of the youngest tip in millions of years; give it as "
                "--youngest, which is 0 if that tip is living.",
                option="youngest",
            )
        if in_ma and not dated:
            context.note(
                "Few tips end at the latest time, so all may be fossils, and times count back from "
                "the youngest. Give its age as --youngest for ages in Ma and geological periods."
            )
        ages = cls(youngest, youngest + tree.height, dated, bins)
        if bins:
            spans = markov.time_bins(bins)
            if not ((spans.age_end < ages.root) & (spans.age_start > youngest)).any():
                raise InputError(f"--bins are all outside the tree, {ages.span}.", option="bins")
        return ages

    @property
    def span(self) -> str:
        return f"which runs from {self.root:.6g} to {self.youngest:.6g}"

    @property
    def label(self) -> str:
        return "Age (Ma)" if self.dated else "Time before the youngest tip"

    @property
    def unit(self) -> str:
        return "million years" if self.dated else "unit of branch length"

    def in_words(self, age: float) -> str:
        return f"{age:.4g} {'Ma' if self.dated else 'before the youngest tip'}"

    def flip(self, times: ArrayLike) -> Floats:
        """Times from the root as ages, or ages as times from the root."""
        return self.root - np.asarray(times, dtype=np.float64)


def _bins(given: Sequence[str]) -> str | Sequence[float]:
    if len(given) == 1 and given[0].isalpha():
        return given[0]
    try:
        return [option.Number("", 0).one(age) for age in given]
    except InputError:
        raise InputError(
            "--bins takes stages, epochs, periods, or ages such as 66,34,23,0.", option="bins"
        ) from None
