"""The contracts of the roles that reconstruct discrete characters."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, Protocol, runtime_checkable

import attrs
import numpy as np

from traitwise.data.arrays import Bools, Floats, Ints
from traitwise.data.histories import Histories
from traitwise.data.timeline import Timeline
from traitwise.data.tree import Tree

__all__ = [
    "CharacterFit",
    "CharacterModel",
    "Embedding",
    "Evidence",
    "Kept",
    "RateEstimator",
    "Rates",
    "RootPrior",
    "SampleEstimator",
    "Timeline",
]

#: Equal odds, the process's equilibrium, odds in proportion to the likelihood, or probabilities.
RootPrior = Literal["flat", "stationary", "fitzjohn"] | Sequence[float]
#: Which characters a matrix holds: any, those that vary, or those with two states seen twice each.
Kept = Literal["all", "variable", "informative"]


@attrs.frozen(eq=False)
class CharacterFit:
    """A Markov process fitted to one character. Ancestral states and histories follow from it.

    Attributes:
        tips: Tips by states: whether the tip may be in that state.
        rates: The matrix Q, from row to column per unit of branch length; its rows sum to zero.
        root: The prior probability of each state at the root.
        log_likelihood: The log probability of the tips.
        n_parameters: How many parameters were fitted.
        observed: For each state of the process, the character's state that it shows. A model with
            hidden states has more of the first than of the second, and the other arrays are then
            over the states of the process.
        scored: Whether each tip was scored, which ``tips`` cannot show if there is one state. A
            model need not set it.
    """

    tips: Bools
    rates: Floats
    root: Floats
    log_likelihood: float
    n_parameters: int
    observed: Ints = attrs.Factory(lambda self: np.arange(len(self.rates)), takes_self=True)
    scored: Bools = attrs.Factory(lambda self: np.ones(len(self.tips), bool), takes_self=True)

    @property
    def aic(self) -> float:
        return 2 * (self.n_parameters - self.log_likelihood)


@runtime_checkable
class CharacterModel(Protocol):
    """A family of Markov processes for one discrete character."""

    def n_parameters(self, n_states: int) -> int:
        """How many parameters it fits to a character with so many states."""

    def fit(self, tree: Tree, tips: Bools, root: RootPrior = "flat") -> CharacterFit:
        """The best process for tips by states, in the tree's order; a gap allows every state."""


@attrs.frozen(eq=False)
class Evidence:
    """What is known about the characters of one region.

    Attributes:
        timeline: The tree, cut into the pieces for which rates are wanted.
        fits: Each character's process at a constant rate; empty if the histories were imported.
        histories: Gives the imported histories, or draws them under ``fits``.
        simplest: If known, each character's fit by the candidate model with the fewest parameters.
        kept: Which characters the matrix holds. The fits and histories make no allowance for it.
    """

    timeline: Timeline
    fits: Sequence[CharacterFit]
    histories: Callable[[], Histories]
    simplest: Sequence[CharacterFit] = ()
    kept: Kept = "all"


@attrs.frozen(eq=False)
class Rates:
    """A region's changes per unit of branch length, summed over its characters.

    Attributes:
        estimate: The rate on each piece of the timeline.
        draws: Draws by pieces: whole sets of rates that the data allow. All intervals come from
            them, so their spread must not depend on the number of maps.
        summary: Numbers and words for ``summary.json``.
        fits: If the estimator refits the characters, their processes at the tree's mean rate. The
            study then draws histories and ancestral states with each Q following ``estimate``.
        kept: The choice of characters that the rates allow for.
        converged: False if a chain was too short to trust; the study then claims no shift.
    """

    estimate: Floats
    draws: Floats
    summary: Mapping[str, object] = attrs.field(factory=dict)
    fits: Sequence[CharacterFit] = ()
    kept: Kept = "all"
    converged: bool = True


@runtime_checkable
class RateEstimator(Protocol):
    """Estimates how a rate of change varies over a tree. Its factory may take ``random_state``."""

    def estimate(self, evidence: Evidence) -> Rates: ...


class SampleEstimator(RateEstimator, Protocol):
    """The capability ``estimate_sample``; without it, every tree gets a full estimate."""

    def estimate_sample(
        self, reference: Evidence, others: Iterable[Evidence], count: int
    ) -> Iterator[Rates]:
        """The rates on the reference tree, as `estimate` gives them, and then on each other tree.

        Those ``count`` others are only pooled, so a few draws on each will do.
        """


@runtime_checkable
class Embedding(Protocol):
    """Places phenotypes in a plane, near each other if they differ in few characters."""

    def embed(self, states: Ints) -> Floats:
        """Points by two coordinates, from points by characters; states are unordered codes."""
