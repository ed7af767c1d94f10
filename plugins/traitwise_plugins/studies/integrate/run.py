"""The integrate study: read, analyse on each tree, and gather the result."""

from functools import partial
from itertools import combinations, count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from traitwise import Context, InputError, Result, Shapes, Tree, Trees, phylo
from traitwise.contracts import ModularityStatistic
from traitwise_methods.morphometrics.significance import NullDistribution
from traitwise_plugins.readers.landmarks.sources import read_shapes_or_table
from traitwise_plugins.readers.tables.cells import read_cells
from traitwise_plugins.studies.integrate import outputs
from traitwise_plugins.studies.integrate.analysis import Analysis, Method, analyse
from traitwise_plugins.studies.integrate.axes import pls_axes
from traitwise_plugins.studies.integrate.findings import Findings
from traitwise_plugins.studies.integrate.landmarks import landmark_sample
from traitwise_plugins.studies.integrate.options import IntegrateOptions
from traitwise_plugins.studies.integrate.sample import Sample
from traitwise_plugins.studies.integrate.signal import phylogenetic_signal
from traitwise_plugins.studies.integrate.traits import table_sample
from traitwise_plugins.studies.integrate.wording import caveats, verdicts

if TYPE_CHECKING:
    from traitwise.report import Report

_LEAST_ROWS = 4
#: Multiplications in all the resamples; about an hour on one core.
_MOST_WORK = 1e14
#: Traits for a statistic that needs their whole covariance matrix.
_MOST_COLUMNS = 10_000


def run(options: IntegrateOptions, context: Context) -> Result:
    """Test the blocks for integration, or for modularity if the statistic measures that."""
    choice = context.choose("integration_statistic", options.statistic)
    statistic = choice.build(random_state=options.seed)
    symbol = getattr(statistic, "symbol", choice.component.name)
    modular = isinstance(statistic, ModularityStatistic)
    earlier = None if options.versus is None else _earlier(context, options, symbol, modular)
    if modular and options.align == "separate":
        raise InputError(f"{choice.label} deals landmarks to other blocks, so needs --align joint.")
    trees = None if options.tree is None else context.trees(options.tree)
    data = read_shapes_or_table(context, options.data, options.mirrored)
    align = None
    if isinstance(data, Shapes):
        align = options.align or ("joint" if modular else "separate")
        sample = landmark_sample(context, options, data, trees, align == "joint")
    else:
        sample = table_sample(context, options, data, trees)
    model = None if trees is None else context.choose("evolution_model", options.evolution)
    method = Method(
        statistic,
        None if model is None else model.build(random_state=options.seed),
        "partitions" if modular else "rows" if trees is None else options.test,
        options.permutations,
        options.seed,
    )
    _refuse_untestable(sample, method, 1 if trees is None else len(trees))
    sample, tree = arranged(sample, None if trees is None else trees[0])
    analysis = analyse(sample, tree, method)
    findings = Findings(
        sample=sample,
        method=method,
        analysis=analysis,
        axes={(a, b): pls_axes(analysis.blocks[a], analysis.blocks[b]) for a, b in analysis.pairs},
        symbol=symbol,
        align=align,
        model=None if model is None else model.label,
        signal=None if tree is None else _signal(context, options, sample, tree),
        by_tree=_over_trees(context, sample, trees, method, analysis),
        earlier=earlier,
    )
    if options.test not in ("flip", method.test) and method.test != "rows":
        context.note(f"--test does not apply to {choice.label}, which deals traits to blocks.")
    context.note(*caveats(findings))
    tables = outputs.tables(findings)
    report = partial(_report, findings, tables)
    return Result(tables, outputs.summary(findings), verdicts(findings), report)


def arranged(sample: Sample, tree: Tree | None) -> tuple[Sample, Tree | None]:
    """The rows, and any tree of them, in an order that does not depend on the files' order."""
    if tree is None:
        key = sample.whole @ np.sqrt(np.arange(sample.whole.shape[1]) + np.pi)
        return sample.take(np.argsort(key, kind="stable")), None
    places = tree.locate(sample.names)
    rows = dict(zip((tree.tip_names[place] for place in places.tolist()), count(), strict=False))
    tree = (tree if len(places) == tree.n_tips else tree.prune(places)).resolved()
    return sample.take(np.array([rows[name] for name in tree.tip_names])), tree


def _refuse_untestable(sample: Sample, method: Method, trees: int) -> None:
    rows = len(sample.names)
    if rows < _LEAST_ROWS:
        raise InputError(f"A test needs {_LEAST_ROWS} or more species or rows; there are {rows}.")
    for block in sample.blocks:
        if np.ptp(block.values, axis=0).max() <= 1e-12 * np.abs(block.values).max():
            raise InputError(f"Nothing in the block {block.name} varies; take it out of --blocks.")
    if sample.log_sizes is not None and np.ptp(sample.log_sizes) < 0.01:
        raise InputError(
            "All sizes are alike, as after superimposition, so --allometry has nothing to go by; "
            "give raw landmarks, or name a column of sizes with --size."
        )
    widths = [block.values.shape[1] for block in sample.blocks]
    if getattr(method.statistic, "rotation_invariant", False):
        widths = [min(width, rows) for width in widths]
    elif sum(widths) > _MOST_COLUMNS:
        raise InputError(f"This statistic takes at most {_MOST_COLUMNS:,} traits; use pls or rv.")
    each = sum(
        2 * sum(widths) ** 2 if method.tests_modularity else (rows + 100) * (one * other + 100)
        for one, other in combinations(widths, 2)
    )
    if each * method.permutations * trees > _MOST_WORK:
        raise InputError("This would take hours; ask for fewer --permutations, trees or blocks.")


def _signal(
    context: Context, options: IntegrateOptions, sample: Sample, tree: Tree
) -> NullDistribution | None:
    try:
        phylo.contrasts(tree, np.zeros(tree.n_tips))
    except InputError as error:
        context.note(f"K is undefined on this tree. {error}")
        return None
    permutations = options.permutations if options.signal else 0
    return phylogenetic_signal(
        tree, sample.whole, permutations, np.random.default_rng(options.seed)
    )


def _over_trees(
    context: Context, sample: Sample, trees: Trees | None, method: Method, first: Analysis
) -> pd.DataFrame | None:
    if trees is None or len(trees) == 1:
        return None
    tasks = list(enumerate(trees, 1))[1:]
    others = context.run_folds(partial(_on_tree, sample, method), tasks, "Trees")
    return pd.DataFrame([_tree_row(1, first), *others])


def _on_tree(sample: Sample, method: Method, task: tuple[int, Tree]) -> dict[str, float]:
    number, tree = task
    try:
        return _tree_row(number, analyse(*arranged(sample, tree), method))
    except InputError as error:
        raise InputError(f"Tree {number}: {error}") from None


def _tree_row(number: int, analysis: Analysis) -> dict[str, float]:
    return {"tree": number, **outputs.figures(analysis.outcome), **analysis.parameters}


def _earlier(
    context: Context, options: IntegrateOptions, symbol: str, modular: bool
) -> NullDistribution:
    source = options.versus
    if isinstance(source, Path) and source.is_dir():
        source = source / "null.csv"
    usable = isinstance(source, pd.DataFrame) or (isinstance(source, Path) and source.is_file())
    cells = read_cells(source, note=context.note) if usable else pd.DataFrame()
    if symbol in cells:
        columns = cells.filter([symbol, outputs.COVARIANCE]).apply(pd.to_numeric, errors="coerce")
        if len(values := columns.to_numpy(dtype=np.float64)) > 2 and np.isfinite(values).all():
            return NullDistribution.of(values.T, modular)
    raise InputError(
        f"--versus holds no null distribution of {symbol}; give it the output folder of an "
        "integrate study with the same --statistic."
    )


def _report(findings: Findings, tables: dict[str, pd.DataFrame]) -> "Report":
    from traitwise_plugins.studies.integrate.report import make_report

    return make_report(findings, tables)
