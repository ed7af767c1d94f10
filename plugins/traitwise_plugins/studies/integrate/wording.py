"""The sentences of an integrate study: its verdicts, its caveats and its methods."""

import re

from traitwise import listing
from traitwise_plugins.studies.integrate.analysis import IntegrationAnalysis
from traitwise_plugins.studies.integrate.outputs import SPREAD

ALPHA = 0.05

_CLAIMS = {
    False: ("are integrated", "show no clear integration"),
    True: (
        "are more separate than random blocks",
        "are not clearly more separate than random ones",
    ),
}
TESTS = {
    "flip": "random sign flips of the contrasts",
    "permute": "permutations of the contrasts (geomorph's test)",
    "tips": "permutations of the values at the tips (the test of Adams and Felice 2014)",
    "rows": "permutations of the rows",
    "partitions": "random partitions into blocks of the same sizes",
}


def verdicts(analysis: IntegrationAnalysis) -> list[str]:
    """The outcome in plain sentences."""
    overall, symbol = analysis.found.overall, analysis.symbol
    setting = ", without a tree" if analysis.model is None or analysis.design.on_taxonomy else ""
    rows = f"{len(analysis.data.names):,} {analysis.design.unit}{setting}"
    figures = (
        f"{symbol} = {overall.statistic:.4f}, P = {analysis.p_value:.3g}, "
        f"effect size Z = {overall.effect_size:.2f}"
    )
    yes, no = _CLAIMS[analysis.tests_modularity]
    if len(analysis.pairs) > 1:
        lines = [*_by_pairs(analysis, yes, no, rows), f"Averaged over the pairs, {figures}."]
    else:
        claim = yes if analysis.p_value <= ALPHA else no
        lines = [f"Blocks {listing(analysis.data.blocks)} {claim}: {figures} ({rows})."]
    is_clear = (analysis.pairs["p_adjusted"] <= ALPHA).any() and not analysis.tests_modularity
    if is_clear and setting and analysis.design.unit == "species":
        lines.append("Shared ancestry alone can give that; only a --tree can rule it out.")
    if analysis.test == "flip" and 2.0 ** (1 - analysis.found.freedom) > ALPHA:
        lines.append(f"They are too few to tell: no flips of signs could give P below {ALPHA}.")
    if (by_tree := analysis.by_tree) is not None:
        lower, median, upper = by_tree["statistic"].quantile(list(SPREAD.values()))
        lines.append(
            f"P is pooled over {len(by_tree):,} trees, and is at most {ALPHA} on "
            f"{(by_tree['p_value'] <= ALPHA).sum():,} of them. The other figures are for the "
            f"reference tree; over all, {symbol} has median {median:.3f} (95% from {lower:.3f} to "
            f"{upper:.3f})."
        )
    if (earlier := analysis.earlier) is not None:
        score, p_value = overall.versus(earlier)
        size = "greater" if (score < 0) == overall.lower_tail else "smaller"
        relation = f"{size} than" if p_value <= ALPHA else "not clearly different from that"
        lines.append(
            f"The distance of {symbol} from its chance level is {relation} in the earlier study, "
            f"if the two are independent (z = {score:.2f}, "
            f"P = {p_value:.3g}). That test does not compare the effect sizes "
            f"Z ({overall.effect_size:.2f} and, earlier, {earlier.effect_size:.2f}), which also "
            "grow with the numbers of species and traits."
        )
    if (signal := analysis.signal) is not None:
        tested = f", P = {signal.p_value:.3g}" if len(signal.values) > 1 else ""
        lines.append(
            f"Phylogenetic signal: K = {signal.statistic:.3f}{tested}; Brownian motion gives 1."
        )
    return lines


def _by_pairs(analysis: IntegrationAnalysis, yes: str, no: str, rows: str) -> list[str]:
    pairs = analysis.pairs.sort_values("p_adjusted", kind="stable")
    clear = pairs["p_adjusted"] <= ALPHA
    named = pairs["block"] + "–" + pairs["with"] + pairs["p_adjusted"].map(" (P = {:.2g})".format)
    count = "All" if clear.all() else f"{clear.sum():,} of the" if clear.any() else "None of the"
    lines = [
        f"{count} {len(pairs):,} pairs of blocks {yes}, allowing for their number ({rows})"
        + (f": {listing(named[clear])}." if clear.any() else ".")
    ]
    return lines if clear.all() else [*lines, f"These {no}: {listing(named[~clear])}."]


def caveats(analysis: IntegrationAnalysis) -> list[str]:
    """Labels for the settings that reproduce published results."""
    found = []
    if analysis.design.align == "joint" and not analysis.tests_modularity:
        found.append("--align joint is as published; it makes independent blocks covary.")
    if analysis.test == "permute":
        found.append("--test permute is geomorph's; it holds only if the model is exactly right.")
    if analysis.test == "tips":
        found.append(
            "--test tips is Adams and Felice's; it often finds integration that is absent."
        )
    return found


def methods(analysis: IntegrationAnalysis) -> str:
    """A paragraph for a paper."""
    data, symbol, sentences = analysis.data, analysis.symbol, []
    parts = [name for name, block in data.blocks.items() if block.ndim == 3]
    if parts:
        how = "all together" if analysis.design.align == "joint" else "each block by itself"
        count = sum(len(data.members[name]) for name in parts)
        sentences.append(
            f"The {count:,} landmarks were superimposed{f', {how},' * (len(parts) > 1)} by "
            "generalised Procrustes analysis, and projected to the tangent space."
        )
    if 0 < len(parts) < len(data.blocks):
        sentences.append(
            "Ecological traits were scaled to equal variances, with an indicator for each level "
            "of a category."
        )
    observations = f"{len(data.names):,} {analysis.design.unit}"
    if analysis.model is not None:
        fitted = ", ".join(
            f"{name.replace('_', ' ')} = {value:.3g}"
            for name, value in analysis.found.parameters.items()
        )
        tree = "a tree made from their taxonomy" if analysis.design.on_taxonomy else "the phylogeny"
        sentences.append(
            f"The means of {observations} were turned into independent contrasts on {tree}, under "
            f"the {analysis.model} model of evolution{f' ({fitted})' if fitted else ''}."
        )
    elif (groups := len(data.names) - analysis.found.freedom) > 1:
        sentences.append(
            f"The {len(data.names):,} individuals were contrasted within {groups:,} species."
        )
    else:
        sentences.append(f"The {observations} were treated as independent.")
    if data.log_sizes is not None:
        sentences.append("Allometry was removed from every block by regression on log size.")
    meaning = re.sub(r"^(The|An?) ", lambda word: word[0].lower(), analysis.meaning).rstrip(".")
    sentences.append(
        f"Covariation of {listing(data.blocks, 50)} was measured by {symbol}"
        f"{f' ({meaning})' if meaning else ''}, and tested against {analysis.permutations:,} "
        f"{TESTS[analysis.test]}."
    )
    if analysis.found.overall.covariances is not None:
        sentences.append(
            f"Each resample was ranked by {symbol} and by the covariance on the same axes, and P "
            "is that of the better rank, which allows for testing both."
        )
    if analysis.by_tree is not None:
        sentences.append(
            f"P-values on {len(analysis.by_tree):,} trees were pooled as normal scores by Rubin's "
            "rules; other results are for the maximum clade credibility tree."
        )
    if len(analysis.pairs) > 1:
        sentences.append("Each pair of blocks was tested, and P adjusted by Holm's method.")
    sentences.append(
        f"The effect size Z is the standard score of the observed {symbol} among the resamples, "
        "after a Box-Cox transform."
    )
    if analysis.signal is not None:
        sentences.append(
            "Phylogenetic signal is the multivariate K (Adams 2014, Systematic Biology 63: "
            f"685–697) of all the {'landmarks' if parts else 'traits'}, on the untransformed tree."
        )
    return " ".join(sentences)
