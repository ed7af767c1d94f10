"""The integrate study: read, test on each tree, and gather the result."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, Ints, Result, Tree, offers
from traitwise.contracts import ModularityStatistic
from traitwise_methods import comparative
from traitwise_methods.morphometrics import (
    Integration,
    NullDistribution,
    holm,
    integration,
    pooled_p_values,
)
from traitwise_plugins.readers.landmarks.sources import holds_shapes
from traitwise_plugins.readers.tables.cells import read_cells
from traitwise_plugins.studies.integrate import outputs
from traitwise_plugins.studies.integrate.analysis import IntegrationAnalysis
from traitwise_plugins.studies.integrate.landmarks import landmark_blocks
from traitwise_plugins.studies.integrate.observations import Observations
from traitwise_plugins.studies.integrate.options import IntegrateOptions
from traitwise_plugins.studies.integrate.traits import table_blocks
from traitwise_plugins.studies.integrate.wording import caveats, verdicts
from traitwise_plugins.studies.landmarks.steps import choose_step

if TYPE_CHECKING:
    from traitwise.report import Report

_LEAST_ROWS = 4
#: With fewer, no P that is adjusted for the number of pairs could be much below 0.05.
_RESAMPLES_PER_PAIR = 50
#: Multiplications in all the resamples; about an hour on one core.
_MOST_WORK = 1e14
#: Traits for a statistic that needs their whole covariance matrix.
_MOST_COLUMNS = 10_000

#: A tree's row of ``trees.csv``, and its P overall and for each pair.
_Outline = tuple[dict[str, float], list[float]]


def run(options: IntegrateOptions, context: Context) -> Result:
    """Test the blocks for integration, or for modularity if the statistic measures that."""
    choice = context.choose("integration_statistic", options.statistic)
    statistic = choice.build(random_state=options.seed)
    symbol = statistic.symbol if offers(statistic, "symbol") else choice.component.name
    modular = isinstance(statistic, ModularityStatistic)
    earlier = None if options.versus is None else _earlier(context, options, symbol, modular)
    if modular and options.align == "separate":
        raise InputError(f"{choice.label} deals landmarks to other blocks, so needs --align joint.")
    if modular and options.test != "flip":
        context.note(f"--test does not apply to {choice.label}, which deals traits to blocks.")
    if modular and (options.ecology is not None or options.traits):
        raise InputError(f"{choice.label} cannot deal landmarks to ecology; use --statistic pls.")
    if options.tree is not None and (options.within_species or options.test == "rows"):
        raise InputError("--within-species and --test rows use no tree; leave out --tree.")
    given = None if options.tree is None else context.trees(options.tree)
    align, sketch = None, None
    if holds_shapes(context, options.data):
        align = options.align or ("joint" if modular else "separate")
        design, sketch = landmark_blocks(context, options, given, align == "joint")
    else:
        design = table_blocks(
            context, options, context.table(options.data, given[0] if given else None), given
        )
    data, trees, within = design.data, design.trees, design.within
    count = math.comb(len(data.blocks), 2)
    permutations = max(options.permutations, _RESAMPLES_PER_PAIR * count - 1 if count > 3 else 0)
    if permutations > options.permutations:
        context.note(f"To allow for {count:,} pairs of blocks took {permutations:,} resamples.")
    _refuse_untestable(data, within, statistic, permutations * max(len(trees), 1))
    if not trees:
        # An order of their own, so that P does not depend on that of the file.
        weights = np.sqrt(np.arange(data.whole.shape[1]) + np.pi)
        order = np.argsort(data.whole @ weights, kind="stable")
        if within is not None:
            # Helmert's contrasts must not be taken in an order that follows the values.
            order = np.random.default_rng(options.seed).permutation(order)
            within = pd.factorize(within[order])[0]
        data = data.take(order)
    model = None if not trees else context.choose("evolution_model", options.evolution)
    correction = None
    if data.log_sizes is not None:
        step = choose_step(context, options.size_correction, "corrects_size", "--size-correction")
        correction = step.build(random_state=options.seed)
    test = partial(
        integration,
        data.blocks,
        species=data.names,
        within=within,
        statistic=statistic,
        evolution=None if model is None else model.build(random_state=options.seed),
        log_sizes=data.log_sizes,
        size_correction=correction,
        test="flip" if options.test == "rows" else options.test,
        permutations=permutations,
        seed=options.seed,
    )
    found = test(trees[0] if trees else None)
    by_tree, p_values = _over_trees(context, test, trees, found)
    pairs = pd.DataFrame(
        {"block": one, "with": other, **outputs.figures(own)}
        for (one, other), own in found.pairs.items()
    ).assign(p_value=p_values[1:], p_adjusted=holm(p_values[1:]))
    data, tree = data.take(found.order), found.given
    analysis = IntegrationAnalysis(
        data=data,
        found=found,
        unit=design.unit,
        p_value=float(p_values[0]),
        pairs=pairs,
        axes={pair: found.axes(*pair) for pair in found.pairs},
        symbol=symbol,
        meaning=choice.component.summary,
        test="partitions" if modular else options.test if trees or within is not None else "rows",
        align=align,
        model=None if model is None else model.label,
        on_taxonomy=given is None and bool(trees),
        sketch=sketch,
        signal=_signal(context, options, data, tree) if given and tree else None,
        by_tree=by_tree,
        earlier=earlier,
    )
    context.note(*caveats(analysis))
    tables = outputs.tables(analysis)

    def make_report() -> "Report":
        from traitwise_plugins.studies.integrate.report import build_report

        return build_report(analysis, tables)

    return Result(tables, outputs.summary(analysis), verdicts(analysis), make_report)


def _refuse_untestable(
    data: Observations, within: Ints | None, statistic: object, resamples: int
) -> None:
    rows = len(data.names) - (0 if within is None else len(set(within.tolist())) - 1)
    if rows < _LEAST_ROWS:
        raise InputError(f"A test needs {_LEAST_ROWS} or more species or rows; there are {rows}.")
    for name, values in data.blocks.items():
        if np.ptp(values, axis=0).max() <= 1e-12 * np.abs(values).max():
            raise InputError(f"Nothing in the block {name} varies; take it out of --blocks.")
    if data.log_sizes is not None and np.ptp(data.log_sizes) < 0.01:
        raise InputError(
            "All sizes are alike, as after superimposition, so --allometry has nothing to go by; "
            "give raw landmarks, or name a column of sizes with --size."
        )
    widths = [values[0].size for values in data.blocks.values()]
    if offers(statistic, "rotation_invariant"):
        widths = [min(width, rows) for width in widths]
    elif sum(widths) > _MOST_COLUMNS:
        raise InputError(f"This statistic takes at most {_MOST_COLUMNS:,} traits; use pls or rv.")
    modular = isinstance(statistic, ModularityStatistic)
    each = sum(
        2 * sum(widths) ** 2 if modular else (rows + 100) * (one * other + 100)
        for one, other in combinations(widths, 2)
    )
    if each * resamples > _MOST_WORK:
        raise InputError("This would take hours; ask for fewer --permutations, trees or blocks.")


def _signal(
    context: Context, options: IntegrateOptions, data: Observations, tree: Tree
) -> NullDistribution | None:
    count = options.permutations if options.signal else 0
    try:
        values = comparative.blomberg_k(data.whole, tree, count, options.seed)
    except InputError as error:
        context.note(f"K is undefined on this tree. {error}")
        return None
    return NullDistribution(values)


def _over_trees(
    context: Context, test: Callable[[Tree], Integration], trees: Sequence[Tree], first: Integration
) -> tuple[pd.DataFrame | None, Floats]:
    """A row for each tree if there are several; and P overall and for each pair, pooled."""
    row, p_values = _outline(1, first)
    if len(trees) < 2:
        return None, np.array(p_values)
    others = context.run_folds(partial(_on_tree, test), list(enumerate(trees, 1))[1:], "Trees")
    rows, by_tree = zip((row, p_values), *others, strict=True)
    return pd.DataFrame(rows), pooled_p_values(by_tree)


def _on_tree(test: Callable[[Tree], Integration], task: tuple[int, Tree]) -> _Outline:
    number, tree = task
    try:
        return _outline(number, test(tree))
    except InputError as error:
        raise InputError(f"Tree {number}: {error}") from None


def _outline(number: int, found: Integration) -> _Outline:
    row = {"tree": number, **outputs.figures(found.overall), **found.parameters}
    return row, [test.p_value for test in (found.overall, *found.pairs.values())]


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
