"""The integrate study: read, test on each tree, and gather the result."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from traitwise import Choice, Context, InputError, Result, Tree, offers
from traitwise.contracts import ModularityStatistic
from traitwise_methods import comparative
from traitwise_methods.morphometrics import Integration, NullDistribution, holm, integration
from traitwise_methods.morphometrics.observations import Observations
from traitwise_methods.morphometrics.over_trees import over_trees
from traitwise_plugins.readers.landmarks.sources import holds_shapes
from traitwise_plugins.studies.integrate import outputs
from traitwise_plugins.studies.integrate.analysis import IntegrationAnalysis
from traitwise_plugins.studies.integrate.landmarks import landmark_blocks
from traitwise_plugins.studies.integrate.options import IntegrateOptions
from traitwise_plugins.studies.integrate.report import build_report
from traitwise_plugins.studies.integrate.traits import table_blocks
from traitwise_plugins.studies.integrate.wording import caveats, verdicts
from traitwise_plugins.studies.landmarks.steps import choose_step

#: With fewer, no P that is adjusted for the number of pairs could be much below 0.05.
_RESAMPLES_PER_PAIR = 50


def run(options: IntegrateOptions, context: Context) -> Result:
    """Test the blocks for integration, or for modularity if the statistic measures that."""
    choice = context.choose("integration_statistic", options.statistic)
    statistic = choice.build(random_state=options.seed)
    symbol = statistic.symbol if offers(statistic, "symbol") else choice.component.name
    modular = isinstance(statistic, ModularityStatistic)
    earlier = (
        None
        if options.versus is None
        else outputs.read_null(context, options.versus, symbol, modular)
    )
    _refuse_conflicts(options, context, choice.label, modular)

    given = None if options.tree is None else context.trees(options.tree)
    if holds_shapes(context, options.data):
        align = options.align or ("joint" if modular else "separate")
        design = landmark_blocks(context, options, given, align)
    else:
        design = table_blocks(context, options, given)
    trees, permutations = design.trees, _resamples(options, context, len(design.data.blocks))
    design.data.require_testable(statistic, permutations * max(len(trees), 1))
    data = design.data if trees else design.data.in_own_order(options.seed)

    model = context.choose("evolution_model", options.evolution) if trees else None
    test = _test(options, context, data, statistic, model, permutations)
    found = test(trees[0] if trees else None)
    by_tree, (p_value, *p_values) = over_trees(
        test, found, trees[1:], partial(context.run_folds, label="Trees")
    )
    pairs = pd.DataFrame(
        {"block": one, "with": other, **own.figures()} for (one, other), own in found.pairs.items()
    ).assign(p_value=p_values, p_adjusted=holm(p_values))

    data, by_contrasts = data.take(found.order), bool(trees) or data.within is not None
    analysis = IntegrationAnalysis(
        design=design,
        data=data,
        found=found,
        p_value=float(p_value),
        pairs=pairs,
        symbol=symbol,
        meaning=choice.component.summary,
        test="partitions" if modular else options.test if by_contrasts else "rows",
        model=None if model is None else model.label,
        signal=_signal(options, context, data, found.given) if given and found.given else None,
        by_tree=by_tree if len(trees) > 1 else None,
        earlier=earlier,
    )
    context.note(*caveats(analysis))
    tables = outputs.tables(analysis)
    report = partial(build_report, analysis, tables)
    return Result(tables, outputs.summary(analysis), verdicts(analysis), report)


def _refuse_conflicts(
    options: IntegrateOptions, context: Context, label: str, modular: bool
) -> None:
    if modular and options.align == "separate":
        raise InputError(f"{label} deals landmarks to other blocks, so needs --align joint.")
    if modular and options.test != "flip":
        context.note(f"--test does not apply to {label}, which deals traits to blocks.")
    if modular and (options.ecology is not None or options.traits):
        raise InputError(f"{label} cannot deal landmarks to ecology; use --statistic pls.")
    if options.tree is not None and (options.within_species or options.test == "rows"):
        raise InputError("--within-species and --test rows use no tree; leave out --tree.")


def _resamples(options: IntegrateOptions, context: Context, blocks: int) -> int:
    pairs = math.comb(blocks, 2)
    count = max(options.permutations, _RESAMPLES_PER_PAIR * pairs - 1 if pairs > 3 else 0)
    if count > options.permutations:
        context.note(f"To allow for {pairs:,} pairs of blocks took {count:,} resamples.")
    return count


def _test(
    options: IntegrateOptions,
    context: Context,
    data: Observations,
    statistic: Any,
    model: Choice | None,
    permutations: int,
) -> Callable[[Tree | None], Integration]:
    """The library's test, lacking only its tree."""
    correction = None
    if data.log_sizes is not None:
        step = choose_step(context, options.size_correction, "corrects_size", "--size-correction")
        correction = step.build(random_state=options.seed)
    return partial(
        integration,
        data.blocks,
        species=data.names,
        within=data.within,
        statistic=statistic,
        evolution=None if model is None else model.build(random_state=options.seed),
        log_sizes=data.log_sizes,
        size_correction=correction,
        test="flip" if options.test == "rows" else options.test,
        permutations=permutations,
        seed=options.seed,
    )


def _signal(
    options: IntegrateOptions, context: Context, data: Observations, tree: Tree
) -> NullDistribution | None:
    count = options.permutations if options.signal else 0
    try:
        return NullDistribution(comparative.blomberg_k(data.whole, tree, count, options.seed))
    except InputError as error:
        context.note(f"K is undefined on this tree. {error}")
        return None
