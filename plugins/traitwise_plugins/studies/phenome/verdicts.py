"""The outcome and the methods, in sentences."""

from collections.abc import Sequence
from typing import Any

from traitwise import Context, Tree, listing
from traitwise_methods.markov.reconstruction import Reconstruction
from traitwise_plugins.studies.phenome.options import PhenomeOptions
from traitwise_plugins.studies.phenome.rates import RegionRates


def verdicts(tree: Tree, found: Sequence[RegionRates]) -> list[str]:
    """The phenome's rate, how it varies, and how the regions compare."""
    whole, *parts = (rates.overall.assign(region=r.name).iloc[0] for r, rates in found)
    count = "1 character" if whole.characters == 1 else f"{whole.characters:,} characters"
    sentences = [
        f"The phenome ({count}, {tree.n_tips:,} species) changes at a mean rate of "
        f"{whole.rate:.3g} per unit of branch length (95% interval {whole.lower:.3g} to "
        f"{whole.upper:.3g})."
    ]
    branches = found[0][1].by_branch
    faster, slower = (branches.lower > whole.rate).sum(), (branches.upper < whole.rate).sum()
    if faster or slower:
        fastest = int(branches.lower.argmax())
        sentences.append(
            f"The rate is credibly higher on {faster:,} of {len(branches):,} branches, and lower "
            f"on {slower:,}."
            + f" The clearest rise is on the branch to {tree.describe_node(fastest + 1)}, at "
            f"{branches.rate[fastest]:.3g}." * bool(faster)
        )
    else:
        sentences.append("No branch is credibly faster or slower than that.")
    if len(parts) > 1:
        low, *_, high = sorted(parts, key=lambda row: row.rate_per_character)
        overlap = high.lower_per_character <= low.upper_per_character
        sentences.append(
            f"Per character, {high.region} is the fastest region ({high.rate_per_character:.3g}) "
            f"and {low.region} the slowest ({low.rate_per_character:.3g})"
            + (", but their intervals overlap." if overlap else ".")
        )
    outpacing = [
        region.name for region, rates in found[1:] if (rates.by_branch.lower > branches.upper).any()
    ]
    if outpacing:
        sentences.append(
            f"On some branches {listing(outpacing)} alone outran the phenome's estimate, which "
            "fits one pattern to all characters; there, add up the regions instead."
        )
    return sentences


def methods(options: PhenomeOptions, context: Context, reconstruction: Reconstruction) -> str:
    """A paragraph for a paper."""

    def described(role: str, spec: Any) -> str:
        choice = context.registry.choose(role, spec)
        summary = choice.component.summary.rstrip(".")
        return f"{choice.label} ({summary[:1].lower()}{summary[1:]})"

    source = f"{reconstruction.n_maps:,} stochastic maps of each character were imported."
    if reconstruction.fits:
        models = listing(context.registry.choose("character_model", m).label for m in options.model)
        source = (
            f"Each character's Markov model was fitted by maximum likelihood with a {options.root} "
            f"root prior and chosen by AIC among {models}. {reconstruction.n_maps:,} stochastic "
            "maps of each were drawn by uniformisation"
            + (
                ", under the phenome's estimated rates."
                if reconstruction.clock is not None
                else "."
            )
        )
    return (
        f"{source} Characters were amalgamated by anatomical region. Rates of change, with 95% "
        f"intervals, were estimated by {described('rate_estimator', options.estimator)}. The "
        f"morphospace of one map was laid out by {described('embedding', options.embedding)}."
    )
