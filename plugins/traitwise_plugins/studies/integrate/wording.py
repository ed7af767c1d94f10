"""The sentences of an integrate study: its verdicts, its caveats and its methods."""

from traitwise import listing
from traitwise_plugins.studies.integrate.findings import Findings
from traitwise_plugins.studies.integrate.outputs import SPREAD

ALPHA = 0.05

TESTS = {
    "flip": "random sign flips of the contrasts",
    "permute": "permutations of the contrasts (geomorph's test)",
    "tips": "permutations of the values at the tips (the test of Adams and Felice 2014)",
    "rows": "permutations of the rows",
    "partitions": "random partitions into blocks of the same sizes",
}


def verdicts(findings: Findings) -> list[str]:
    """The outcome in plain sentences."""
    outcome, blocks = findings.analysis.outcome, listing(findings.names)
    clear = outcome.p_value <= ALPHA
    if findings.method.tests_modularity:
        claim = f"{blocks} are {'' if clear else 'not clearly '}more separate than random blocks"
    else:
        claim = f"{blocks} {'are integrated' if clear else 'show no clear integration'}"
    mean = "mean " if len(findings.names) > 2 else ""
    rows = (
        f"{len(findings.sample.names):,} {'species' if findings.model else 'rows, without a tree'}"
    )
    lines = [
        f"Blocks {claim}: {mean}{findings.symbol} = {outcome.statistic:.4f}, "
        f"P = {outcome.p_value:.3g}, effect size Z = {outcome.effect_size:.2f} ({rows})."
    ]
    if (by_tree := findings.by_tree) is not None:
        lower, median, upper = by_tree["statistic"].quantile(list(SPREAD.values()))
        lines.append(
            f"That is on the first of {len(by_tree):,} trees. Over all, {findings.symbol} has "
            f"median {median:.3f} (95% from {lower:.3f} to {upper:.3f}), and P is at most "
            f"{ALPHA} on {(by_tree['p_value'] <= ALPHA).sum():,} of them."
        )
    if (earlier := findings.earlier) is not None:
        score, p_value = outcome.versus(earlier)
        stronger = "stronger" if (score < 0) == outcome.lower_tail else "weaker"
        relation = f"{stronger} than" if p_value <= ALPHA else "not clearly different from that"
        lines.append(
            f"The effect is {relation} in the earlier study (Z = {earlier.effect_size:.2f}): "
            f"z = {score:.2f}, P = {p_value:.3g}."
        )
    if (signal := findings.signal) is not None:
        tested = f", P = {signal.p_value:.3g}" if len(signal.values) > 1 else ""
        lines.append(
            f"Phylogenetic signal: K = {signal.statistic:.3f}{tested}; Brownian motion gives 1."
        )
    return lines


def caveats(findings: Findings) -> list[str]:
    """Labels for the settings that reproduce published results, and for too small a sample."""
    method, found = findings.method, []
    if findings.align == "joint" and not method.tests_modularity:
        found.append("--align joint is as published; it makes independent blocks covary.")
    if method.test == "permute":
        found.append("--test permute is geomorph's; it holds only if the model is exactly right.")
    if method.test == "tips":
        found.append(
            "--test tips is Adams and Felice's; it often finds integration that is absent."
        )
    if method.test == "flip" and 2.0 ** (2 - len(findings.sample.names)) > ALPHA:
        found.append(f"With so few species, no flip test of two blocks can give P below {ALPHA}.")
    return found


def methods(findings: Findings) -> str:
    """A paragraph for a paper."""
    sentences = []
    if findings.align is not None:
        how = "all together" if findings.align == "joint" else "each block by itself"
        sentences.append(
            f"Landmarks were superimposed, {how}, by partial generalised Procrustes analysis, "
            "and projected to the tangent space."
        )
    if findings.model is not None:
        fitted = ", ".join(
            f"{name.replace('_', ' ')} {value:.4g}"
            for name, value in findings.analysis.parameters.items()
        )
        sentences.append(
            f"The means of {len(findings.sample.names):,} species were turned into independent "
            f"contrasts under the {findings.model} model{f' ({fitted})' if fitted else ''}."
        )
    if findings.sample.log_sizes is not None:
        sentences.append("Their regression on log size was removed.")
    mean = ", averaged over pairs of blocks" if len(findings.names) > 2 else ""
    sentences.append(
        f"Covariation of {listing(findings.names, 50)} was measured by {findings.symbol}{mean}, "
        f"and tested against {findings.method.permutations:,} {TESTS[findings.method.test]}."
    )
    if findings.analysis.outcome.covariances is not None:
        sentences.append(
            f"Each was ranked by {findings.symbol} and by the covariance on the same axes, and P "
            "is that of the better rank, which allows for testing both."
        )
    sentences.append(
        f"The effect size Z is the standard score of the observed {findings.symbol} among the "
        "resamples, after a Box-Cox transform."
    )
    if findings.signal is not None:
        sentences.append(
            "Phylogenetic signal is the multivariate K (Adams 2014, Systematic Biology 63: "
            "685–697) of all the blocks together, on the tree as given."
        )
    return " ".join(sentences)
