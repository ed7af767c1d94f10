"""Reconstructions in sentences."""

import math
from collections.abc import Iterator, Sequence

from traitwise import listing
from traitwise_methods.markov import AncestralStates
from traitwise_plugins.studies.ancestors.histories import NumericHistory
from traitwise_plugins.studies.ancestors.options import AncestorsOptions


def numeric_verdict(history: NumericHistory) -> str:
    root, signal = history.nodes.iloc[0], history.signal
    estimate, lower, upper = (f"{float(f'{value:.3g}'):g}" for value in root)
    k = f"K = {signal.k:.2f} ({_p(signal.k_p_value)})"
    if math.isnan(signal.k):
        k = "K is undefined, since some tips are at distance zero"
    return (
        f"{history.trait} was {estimate} at the root (95% interval {lower} to {upper}). Signal: "
        f"λ = {signal.lambda_:.2f} ({_p(signal.lambda_p_value)}), {k}."
    )


def state_verdict(history: AncestralStates) -> str:
    root, changes = history.probabilities[0], history.counts.sum(axis=(1, 2)).mean()
    state = f"{history.fit.states[root.argmax()]} (probability {root.max():.2f})"
    at_root = f"was {state} at the root"
    if root.max() < 0.9:
        at_root = f"is uncertain at the root, at best {state}"
    times = "too often to count" if history.fit.saturated else f"about {changes:.0f} times"
    return f"{history.fit.name} {at_root}; under the model {history.fit.model} it changed {times}."


def caveats(
    numeric: Sequence[NumericHistory], categorical: Sequence[AncestralStates]
) -> Iterator[str]:
    if logged := [history.trait for history in numeric if history.is_logged]:
        yield f"Modelled as logarithms, and reported in their own units: {listing(logged, 20)}."
    if weak := [history.trait for history in numeric if history.signal.lambda_p_value > 0.05]:
        yield (
            f"Relatives are not clearly alike in {listing(weak)}, so the tips say little about "
            "ancestors, and the intervals may be too narrow."
        )
    for history in categorical:
        if conflicts := history.fit.conflicts:
            yield (
                f"{listing(conflicts)} differ in {history.fit.name} across branches of almost no "
                "length, so each was allowed the others' states."
            )
    if fast := [history.fit.name for history in categorical if history.fit.saturated]:
        yield f"The tips set no upper limit on a rate of {listing(fast)}, nor on its counts."


def methods(
    numeric: Sequence[NumericHistory],
    categorical: Sequence[AncestralStates],
    evolution: str,
    trees: int,
    options: AncestorsOptions,
) -> str:
    """A paragraph for a paper."""
    sentences = []
    if numeric:
        logged = listing((history.trait for history in numeric if history.is_logged), 50)
        sentences += [
            "We estimated ancestral values in traitwise by generalised least squares under the "
            f"{evolution} model of evolution, fitted to each trait by restricted maximum "
            "likelihood, allowing for any sampling error in the species' means.",
            logged and f"We analysed {logged} on the log scale.",
            "Phylogenetic signal was measured by Pagel's λ, tested against 0 by a likelihood "
            f"ratio, and by Blomberg's K, tested by {options.permutations:,} permutations.",
        ]
    if categorical:
        first = categorical[0]
        sentences.append(
            "Ancestral states are marginal probabilities under the Markov model of lowest AIC "
            f"({listing(first.fit.aics)}), with a {options.root} prior at the root; changes were "
            f"counted on {len(first.counts):,} stochastic maps."
        )
    if trees > 1:
        sentences.append(
            f"Each node of the maximum clade credibility tree was pooled over those of {trees} "
            "trees that hold its clade; signal and the choice of models are from that tree alone."
        )
    return " ".join(filter(None, sentences))


def _p(value: float) -> str:
    return "P < 0.0001" if value < 1e-4 else f"P = {value:.2g}"
