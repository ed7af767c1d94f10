"""The sentences of an integrate study: its verdicts, its caveats and its methods."""

from traitwise import listing
from traitwise_plugins.studies.integrate.analysis import IntegrationAnalysis
from traitwise_plugins.studies.integrate.outputs import SPREAD

ALPHA = 0.05

TESTS = {
    "flip": "random sign flips of the contrasts",
    "permute": "permutations of the contrasts (geomorph's test)",
    "tips": "permutations of the values at the tips (the test of Adams and Felice 2014)",
    "rows": "permutations of the rows",
    "partitions": "random partitions into blocks of the same sizes",
}


def verdicts(analysis: IntegrationAnalysis) -> list[str]:
    """The outcome in plain sentences."""
    outcome, blocks = analysis.found.overall, listing(analysis.data.blocks)
    clear = outcome.p_value <= ALPHA
    if analysis.tests_modularity:
        claim = f"{blocks} are {'' if clear else 'not clearly '}more separate than random blocks"
    else:
        claim = f"{blocks} {'are integrated' if clear else 'show no clear integration'}"
    mean = "mean " if len(analysis.data.blocks) > 2 else ""
    rows = f"{len(analysis.data.names):,} {'species' if analysis.model else 'rows, without a tree'}"
    lines = [
        f"Blocks {claim}: {mean}{analysis.symbol} = {outcome.statistic:.4f}, "
        f"P = {outcome.p_value:.3g}, effect size Z = {outcome.effect_size:.2f} ({rows})."
    ]
    if (by_tree := analysis.by_tree) is not None:
        lower, median, upper = by_tree["statistic"].quantile(list(SPREAD.values()))
        lines.append(
            f"That is on the first of {len(by_tree):,} trees. Over all, {analysis.symbol} has "
            f"median {median:.3f} (95% from {lower:.3f} to {upper:.3f}), and P is at most "
            f"{ALPHA} on {(by_tree['p_value'] <= ALPHA).sum():,} of them."
        )
    if (earlier := analysis.earlier) is not None:
        score, p_value = outcome.versus(earlier)
        stronger = "stronger" if (score < 0) == outcome.lower_tail else "weaker"
        relation = f"{stronger} than" if p_value <= ALPHA else "not clearly different from that"
        lines.append(
            f"The effect is {relation} in the earlier study (Z = {earlier.effect_size:.2f}): "
            f"z = {score:.2f}, P = {p_value:.3g}."
        )
    if (signal := analysis.signal) is not None:
        tested = f", P = {signal.p_value:.3g}" if len(signal.values) > 1 else ""
        lines.append(
            f"Phylogenetic signal: K = {signal.statistic:.3f}{tested}; Brownian motion gives 1."
        )
    return lines


def caveats(analysis: IntegrationAnalysis) -> list[str]:
    """Labels for the settings that reproduce published results, and for too small a sample."""
    found = []
    if analysis.align == "joint" and not analysis.tests_modularity:
        found.append("--align joint is as published; it makes independent blocks covary.")
    if analysis.test == "permute":
        found.append("--test permute is geomorph's; it holds only if the model is exactly right.")
    if analysis.test == "tips":
        found.append(
            "--test tips is Adams and Felice's; it often finds integration that is absent."
        )
    if analysis.test == "flip" and 2.0 ** (2 - len(analysis.data.names)) > ALPHA:
        found.append(f"With so few species, no flip test of two blocks can give P below {ALPHA}.")
    return found


def methods(analysis: IntegrationAnalysis) -> str:
    """A paragraph for a paper."""
    sentences = []
    if analysis.align is not None:
        how = "all together" if analysis.align == "joint" else "each block by itself"
        sentences.append(
            f"Landmarks were superimposed, {how}, by partial generalised Procrustes analysis, "
            "and projected to the tangent space."
        )
    if analysis.model is not None:
        fitted = ", ".join(
            f"{name.replace('_', ' ')} {value:.4g}"
            for name, value in analysis.found.parameters.items()
        )
        sentences.append(
            f"The means of {len(analysis.data.names):,} species were turned into independent "
            f"contrasts under the {analysis.model} model{f' ({fitted})' if fitted else ''}."
        )
    if analysis.data.log_sizes is not None:
        sentences.append("Their regression on log size was removed.")
    mean = ", averaged over pairs of blocks" if len(analysis.data.blocks) > 2 else ""
    sentences.append(
        f"Covariation of {listing(analysis.data.blocks, 50)} was measured by {analysis.symbol}"
        f"{mean}, and tested against {analysis.permutations:,} {TESTS[analysis.test]}."
    )
    if analysis.found.overall.covariances is not None:
        sentences.append(
            f"Each was ranked by {analysis.symbol} and by the covariance on the same axes, and P "
            "is that of the better rank, which allows for testing both."
        )
    sentences.append(
        f"The effect size Z is the standard score of the observed {analysis.symbol} among the "
        "resamples, after a Box-Cox transform."
    )
    if analysis.signal is not None:
        sentences.append(
            "Phylogenetic signal is the multivariate K (Adams 2014, Systematic Biology 63: "
            "685–697) of all the blocks together, on the tree as given."
        )
    return " ".join(sentences)
