"""The tables and the summary of an integrate study."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, option
from traitwise_methods.morphometrics.significance import NullDistribution
from traitwise_plugins.readers.tables.cells import read_cells
from traitwise_plugins.studies.integrate.analysis import IntegrationAnalysis

COVARIANCE = "relative_covariance"
SPREAD = {"lower": 0.025, "median": 0.5, "upper": 0.975}


def measures(analysis: IntegrationAnalysis) -> dict[str, Floats]:
    """What P rests on, by name: the observed value, then each resample's."""
    test = analysis.found.overall
    found = {analysis.symbol: test.values}
    return found if test.covariances is None else found | {COVARIANCE: test.covariances}


def tables(analysis: IntegrationAnalysis) -> dict[str, pd.DataFrame]:
    """The output tables, by the stems of their files."""
    found = {
        "scores": _scores(analysis),
        "loadings": _loadings(analysis),
        "axes": _axes(analysis),
        "pairs": analysis.pairs,
        "null": pd.DataFrame(measures(analysis)),
    }
    return found if analysis.by_tree is None else found | {"trees": analysis.by_tree}


def read_null(
    context: Context, source: option.Source, symbol: str, modular: bool
) -> NullDistribution:
    """An earlier study's test, from its folder or its table ``null``."""
    if isinstance(source, Path) and source.is_dir():
        source = source / "null.csv"
    usable = isinstance(source, pd.DataFrame) or (isinstance(source, Path) and source.is_file())
    cells = read_cells(source, note=context.note) if usable else pd.DataFrame()
    if symbol in cells:
        columns = cells.filter([symbol, COVARIANCE]).apply(pd.to_numeric, errors="coerce")
        if len(values := columns.to_numpy(dtype=np.float64)) > 2 and np.isfinite(values).all():
            return NullDistribution.of(values.T, modular)
    raise InputError(
        f"--versus holds no null distribution of {symbol}; give it the output folder of an "
        "integrate study with the same --statistic."
    )


def summary(analysis: IntegrationAnalysis) -> dict[str, Any]:
    """The content of ``summary.json``."""
    overall, signal = analysis.found.overall, analysis.signal
    found: dict[str, Any] = {
        **overall.figures(),
        "p_value": analysis.p_value,
        "unit": analysis.design.unit,
        "symbol": analysis.symbol,
        "n": len(analysis.data.names),
        "blocks": {name: values[0].size for name, values in analysis.data.blocks.items()},
        "test": analysis.test,
        "permutations": analysis.permutations,
        "align": analysis.design.align,
        "allometry": analysis.data.log_sizes is not None,
        "evolution": analysis.model,
        "parameters": dict(analysis.found.parameters),
    }
    if signal is not None:
        tested = len(signal.values) > 1
        found |= {"K": signal.statistic, "K_p_value": signal.p_value if tested else None}
    if analysis.earlier is not None:
        score, p_value = overall.versus(analysis.earlier)
        found["versus"] = {"earlier": analysis.earlier.figures(), "z": score, "p_value": p_value}
    if (by_tree := analysis.by_tree) is not None:
        found["trees"] = {"count": len(by_tree)} | {
            name: {label: float(by_tree[name].quantile(at)) for label, at in SPREAD.items()}
            for name in overall.figures()
        }
    return found


def _scores(analysis: IntegrationAnalysis) -> pd.DataFrame:
    parts, headings = [], []
    for pair, axes in analysis.axes.items():
        for own, other, scores in zip(pair, pair[::-1], axes.scores, strict=True):
            partner = f"_with_{other}" if len(analysis.axes) > 1 else ""
            headings += [f"{own}_{axis + 1}{partner}" for axis in range(scores.shape[1])]
            parts.append(scores)
    frame = pd.DataFrame(np.hstack(parts), columns=headings, copy=False)
    frame.insert(0, "id" if analysis.model is None else "species", analysis.data.names)
    return frame


def _loadings(analysis: IntegrationAnalysis) -> pd.DataFrame:
    most = max(len(axes.covariances) for axes in analysis.axes.values())
    parts, labels = [], []
    for pair, axes in analysis.axes.items():
        for own, other, loadings in zip(pair, pair[::-1], axes.loadings, strict=True):
            labels += [(own, other, trait) for trait in analysis.data.traits(own)]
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


def _axes(analysis: IntegrationAnalysis) -> pd.DataFrame:
    rows = [
        (one, other, axis, *values)
        for (one, other), axes in analysis.axes.items()
        for axis, values in enumerate(
            zip(axes.covariances, axes.shares, axes.correlations, strict=True), 1
        )
    ]
    return pd.DataFrame(rows, columns=["block", "with", "axis", "covariance", "share", "r"])
