"""The outcome and the methods, in sentences."""

from collections.abc import Iterator, Sequence

import pandas as pd

from traitwise import Context, Tree, listing
from traitwise_methods.markov import RateTables, Reconstruction
from traitwise_plugins.studies.phenome.ages import Ages
from traitwise_plugins.studies.phenome.options import PhenomeOptions
from traitwise_plugins.studies.phenome.rates import RegionRates

_ROOTS = {"flat": "a flat", "stationary": "the stationary", "fitzjohn": "FitzJohn's"}


def verdicts(
    reconstruction: Reconstruction, ages: Ages, found: Sequence[RegionRates], estimator: str
) -> list[str]:
    """The phenome's rate, what it means, how it varies, and how the regions compare."""
    tree, rates = reconstruction.timeline.tree, found[0].rates
    whole, count = rates.overall.iloc[0], len(reconstruction.names)
    pooled = f", over {whole.trees:,.0f} trees" if "trees" in whole else ""
    sentences = [
        f"The phenome ({count:,} character{'s' * (count > 1)}, {tree.n_tips:,} species) changes at "
        f"a mean rate of {whole.rate:.3g} per {ages.unit} (95% interval {whole.lower:.3g} to "
        f"{whole.upper:.3g}{pooled})."
    ]
    if (kept := reconstruction.kept) != rates.kept:
        sentences.append(
            f"The matrix holds only {kept} characters, and {estimator} makes no allowance for "
            "that, so slowly changing characters get too high a rate."
        )
    elif kept != "all":
        sentences.append(
            f"That allows for the matrix holding only {kept} characters: it is how fast characters "
            f"like these change, counting those that by chance would not have been {kept}."
        )
    if rates.converged:
        sentences.append(_branches(tree, rates))
    if unsettled := [each for each in found if not each.rates.converged]:
        names = listing(
            f"{region.name} ({rates.summary.get('effective_draws', 'few')} effective draws)"
            for region, rates in unsettled
        )
        sentences.append(
            f"The chain did not converge for {names}, so those rates are rough and no shift is "
            "claimed; run it longer, as with --estimator 'adaptive(sweeps=50000)'."
        )
    return [*sentences, *_regions(rates, [each for each in found[1:] if each.rates.converged])]


def _branches(tree: Tree, rates: RateTables) -> str:
    branches, mean = rates.by_branch, rates.overall.rate[0]
    # A clade that few trees have is no ground for a claim.
    usual = branches.trees >= branches.trees.max() / 2 if "trees" in branches else True
    faster, slower = (branches.lower > mean) & usual, (branches.upper < mean) & usual
    if not (faster | slower).any():
        return "No branch is credibly faster or slower than the mean."
    sentence = (
        f"The rate is credibly above the mean on {faster.sum():,} of {len(branches):,} branches, "
        f"and below it on {slower.sum():,}."
    )
    if faster.any():
        fastest = int(branches.lower.where(faster).argmax())
        sentence += (
            f" The clearest rise is on the branch to {tree.describe_node(fastest + 1)}, at "
            f"{branches.rate[fastest]:.3g}."
        )
    return sentence


def _regions(phenome: RateTables, parts: Sequence[RegionRates]) -> Iterator[str]:
    if len(parts) > 1:
        rows = (rates.overall.assign(region=region.name).iloc[0] for region, rates in parts)
        low, *_, high = sorted(rows, key=lambda row: row.rate_per_character)
        overlap = high.lower_per_character <= low.upper_per_character
        yield (
            f"Per character, {high.region} is the fastest region ({high.rate_per_character:.3g}) "
            f"and {low.region} the slowest ({low.rate_per_character:.3g})"
            + (", but their intervals overlap." if overlap else ".")
        )
    ceiling = phenome.by_branch.upper
    if outpacing := [r.name for r, rates in parts if (rates.by_branch.lower > ceiling).any()]:
        yield (
            f"On some branches {listing(outpacing)} alone outran the phenome's estimate, which "
            "fits one pattern to all characters; there, add up the regions instead."
        )


def methods(
    options: PhenomeOptions,
    context: Context,
    reconstruction: Reconstruction,
    rates: RateTables,
    models: pd.DataFrame,
) -> str:
    """A paragraph for a paper, which says what was done rather than what was asked for."""

    def described(role: str, spec: object) -> str:
        choice = context.registry.choose(role, spec)
        summary = choice.component.summary.rstrip(".")
        return f"{choice.label} ({summary[:1].lower()}{summary[1:]})"

    def tally(column: str) -> str:
        return listing(f"{name} for {n:,}" for name, n in models[column].value_counts().items())

    count, species = len(models), reconstruction.timeline.tree.n_tips
    maps, trees = reconstruction.n_maps, 1 + len(reconstruction.other_trees)
    sentences = [
        f"We analysed {count:,} discrete character{'s' * (count > 1)} of {species:,} species."
    ]
    if reconstruction.fits:
        tried = [name.removeprefix("aic_") for name in models if name.startswith("aic_")]
        named = listing(described("character_model", name) for name in tried)
        sentences.append(
            "Markov models were fitted to each character by maximum likelihood, at a constant rate "
            f"and with {_ROOTS[options.root]} root prior. We used {named}"
            + (f", and kept the best by AIC: {tally('model')}." if len(tried) > 1 else ".")
        )
    else:
        sentences.append(f"We imported {maps:,} stochastic maps of each.")
    sentences.append(
        "Rates of change and their 95% intervals were estimated for the whole phenome"
        f"{' and for each anatomical region' * (options.annotations is not None)} with the "
        f"estimator {described('rate_estimator', options.estimator)}."
    )
    if reconstruction.kept != "all":
        verb = "were" if rates.kept == reconstruction.kept else "were not"
        sentences.append(
            f"Rates {verb} conditioned on each character's being {reconstruction.kept}."
        )
    if {"sweeps", "effective_draws"} <= rates.summary.keys():
        sentences.append(
            f"The phenome's chain ran for {rates.summary['sweeps']:,} sweeps, giving "
            f"{rates.summary['effective_draws']:,} effective draws"
            f"{', too few to have converged' * (not rates.converged)}."
        )
    if trees > 1:
        sentences.append(
            f"Rates were pooled over {trees:,} trees, a branch's over those that have its clade; "
            "all else refers to the maximum clade credibility tree."
        )
    if reconstruction.fits:
        if (models.mapped_as != models.model).any():
            sentences.append(
                "With rates free to vary, each character's preferred model was weighed again "
                f"against its simplest, and the models used for mapping were {tally('mapped_as')}."
            )
        under = " under the phenome's estimated rates" * (reconstruction.clock is not None)
        sentences.append(f"We drew {maps:,} stochastic maps of each character{under}.")
    sentences.append(
        "The phenotypes visited by one map were laid out by "
        f"{described('embedding', options.embedding)}."
    )
    return " ".join(sentences)
