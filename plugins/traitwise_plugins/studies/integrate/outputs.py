"""The tables and the summary of an integrate study."""

from typing import Any

import numpy as np
import pandas as pd

from traitwise import Floats
from traitwise_methods.morphometrics.significance import NullDistribution
from traitwise_plugins.studies.integrate.findings import Findings

COVARIANCE = "relative_covariance"
SPREAD = {"lower": 0.025, "median": 0.5, "upper": 0.975}


def figures(outcome: NullDistribution) -> dict[str, float]:
    """What every test reports."""
    return {
        "statistic": outcome.statistic,
        "p_value": outcome.p_value,
        "effect_size": outcome.effect_size,
    }


def measures(findings: Findings) -> dict[str, Floats]:
    """What P rests on, by name: the observed value, then each resample's."""
    outcome = findings.analysis.outcome
    found = {findings.symbol: outcome.values}
    return found if outcome.covariances is None else found | {COVARIANCE: outcome.covariances}


def tables(findings: Findings) -> dict[str, pd.DataFrame]:
    """The output tables, by the stems of their files."""
    names, analysis = findings.names, findings.analysis
    pairs = [
        {"block": names[one], "with": names[other], **figures(outcome)}
        for (one, other), outcome in analysis.pairs.items()
    ]
    found = {
        "scores": _scores(findings),
        "loadings": _loadings(findings),
        "axes": _axes(findings),
        "pairs": pd.DataFrame(pairs),
        "null": pd.DataFrame(measures(findings)),
    }
    return found if findings.by_tree is None else found | {"trees": findings.by_tree}


def summary(findings: Findings) -> dict[str, Any]:
    """The content of ``summary.json``."""
    analysis, signal = findings.analysis, findings.signal
    found: dict[str, Any] = {
        **figures(analysis.outcome),
        "symbol": findings.symbol,
        "n": len(findings.sample.names),
        "blocks": {block.name: len(block.traits) for block in findings.sample.blocks},
        "test": findings.method.test,
        "permutations": findings.method.permutations,
        "align": findings.align,
        "allometry": findings.sample.log_sizes is not None,
        "evolution": findings.model,
        "parameters": dict(analysis.parameters),
    }
    if signal is not None:
        tested = len(signal.values) > 1
        found |= {"K": signal.statistic, "K_p_value": signal.p_value if tested else None}
    if findings.earlier is not None:
        score, p_value = analysis.outcome.versus(findings.earlier)
        found["versus"] = {"earlier": figures(findings.earlier), "z": score, "p_value": p_value}
    if (by_tree := findings.by_tree) is not None:
        found["trees"] = {"count": len(by_tree)} | {
            name: {label: float(by_tree[name].quantile(at)) for label, at in SPREAD.items()}
            for name in figures(analysis.outcome)
        }
    return found


def _scores(findings: Findings) -> pd.DataFrame:
    names = findings.names
    parts, headings = [], []
    for pair, axes in findings.axes.items():
        for own, other, scores in zip(pair, pair[::-1], axes.scores, strict=True):
            partner = f"_with_{names[other]}" if len(names) > 2 else ""
            headings += [f"{names[own]}_{axis + 1}{partner}" for axis in range(scores.shape[1])]
            parts.append(scores)
    frame = pd.DataFrame(np.hstack(parts), columns=headings, copy=False)
    frame.insert(0, "id" if findings.model is None else "species", findings.sample.names)
    return frame


def _loadings(findings: Findings) -> pd.DataFrame:
    blocks = findings.sample.blocks
    most = max(len(axes.covariances) for axes in findings.axes.values())
    parts, labels = [], []
    for pair, axes in findings.axes.items():
        for own, other, loadings in zip(pair, pair[::-1], axes.loadings, strict=True):
            labels += [(blocks[own].name, blocks[other].name, t) for t in blocks[own].traits]
            parts.append(np.full((len(loadings), most), np.nan))
            parts[-1][:, : loadings.shape[1]] = loadings
    headings = [f"axis_{axis + 1}" for axis in range(most)]
    return pd.concat(
        [
            pd.DataFrame(labels, columns=["block", "with", "trait"]),
            pd.DataFrame(np.vstack(parts), columns=headings, copy=False),
        ],
        axis=1,
    )


def _axes(findings: Findings) -> pd.DataFrame:
    names = findings.names
    rows = [
        (names[one], names[other], axis, *values)
        for (one, other), axes in findings.axes.items()
        for axis, values in enumerate(
            zip(axes.covariances, axes.shares, axes.correlations, strict=True), 1
        )
    ]
    return pd.DataFrame(rows, columns=["block", "with", "axis", "covariance", "share", "r"])
