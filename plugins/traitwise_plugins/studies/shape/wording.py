"""The verdicts and the methods paragraph."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from traitwise import Choice, listing
from traitwise_methods.morphometrics import ShapeModel
from traitwise_plugins.studies.shape.options import ShapeOptions
from traitwise_plugins.studies.shape.questions import Questions
from traitwise_plugins.studies.shape.sample import Sample

Tables = Mapping[str, pd.DataFrame]

ALPHA = 0.05
#: A term that rests on fewer contrasts than this is more an event than a pattern.
_FEW_CONTRASTS = 3
#: The column of each comparison's values, and what they are.
COMPARED = {
    "disparity": ("disparity", "Disparity"),
    "rates": ("rate", "The rate of evolution"),
    "block_rates": ("rate", "The rate of evolution"),
}


def verdicts(sample: Sample, questions: Questions, tables: Tables) -> list[str]:
    """The outcome of each part, in a sentence or two."""
    count, landmarks, dimensions = sample.digitised.aligned.coordinates.shape
    units, shares = sample.units, tables["components"]["share"][:2]
    of = f" of {len(units):,} {units.noun}" if len(units) < count else ""
    axes = "The first two components hold" if len(shares) > 1 else "One component holds"
    said = [
        f"{count:,} specimens{of} were aligned on {landmarks:,} landmarks in {dimensions}D. "
        f"{axes} {shares.sum():.0%} of the variation."
    ]
    suspects = tables["suspects"].query("problem != 'missing landmarks'")["id"].unique()
    if len(suspects):
        said.append(f"Some specimens look odd: {listing(suspects)}. See suspects.csv.")
    said += [*_terms(questions, tables), *_comparisons(sample, tables), *_errors(sample, tables)]
    if "by_tree" in tables:
        said.append(f"The tests are pooled over {len(sample.trees):,} trees.")
    return said


def _p(value: float) -> str:
    return f"P = {value:.2g}"


def _terms(questions: Questions, tables: Tables) -> Iterator[str]:
    terms = tables.get("terms", pd.DataFrame())
    for at, term in enumerate(terms.itertuples()):
        before = "the other terms" if questions.marginal else listing(terms["term"][:at])
        after = f" after {before}" if (len(terms) > 1 if questions.marginal else at) else ""
        differs = "is related" if term.p_value <= ALPHA else "is not clearly related"
        figures = f"R² = {term.r2:.3f}, Z = {term.effect_size:.1f}, {_p(term.p_value)}"
        sentence = f"Shape {differs} to {term.term}{after} ({figures})."
        if term.p_value <= ALPHA and getattr(term, "contrasts", _FEW_CONTRASTS) < _FEW_CONTRASTS:
            sentence += (
                f" But {term.term} changed mostly at one or two places in the tree, so anything "
                "else that happened there would look the same."
            )
        if term.p_value <= ALPHA and "pairwise" in tables:
            pairs = tables["pairwise"]
            sentence += _differing(pairs[pairs["column"] == term.term])
        yield sentence


def _differing(pairs: pd.DataFrame) -> str:
    if len(pairs) < 2:
        return ""
    clear = pairs[pairs["p_adjusted"] <= ALPHA]
    if clear.empty:
        return " No single pair clearly differs, allowing for their number."
    names = "; ".join((clear["first"] + " and " + clear["second"])[:4]) + "; …" * (len(clear) > 4)
    return f" Allowing for their number, {len(clear)} of {len(pairs)} pairs differ: {names}."


def _comparisons(sample: Sample, tables: Tables) -> Iterator[str]:
    for test in tables["tests"].itertuples() if "tests" in tables else ():
        column, subject = COMPARED[test.test]
        values = tables[test.test].set_index(tables[test.test].columns[0])[column]
        by = "block" if test.test == "block_rates" else sample.group
        differs = "differs" if test.p_value <= ALPHA else "does not clearly differ"
        beyond = ", beyond what the tree explains" * ("expected" in tables[test.test])
        ratio = values.max() / values.min() if values.min() else float("inf")
        yield (
            f"{subject} {differs} by {by}{beyond} ({_p(test.p_value)}): that of {values.idxmax()} "
            f"is {ratio:,.2f} times that of {values.idxmin()}."
        ) + _differing(tables[f"{test.test}_pairwise"]) * (test.p_value <= ALPHA)


def _errors(sample: Sample, tables: Tables) -> Iterator[str]:
    if "symmetry" in tables:
        table = tables["symmetry"].set_index("effect")
        side, fluctuating = table.loc["side"], table.loc["individual:side"]
        directional = "is" if side["p_value"] <= ALPHA else "is no clear"
        against = "which without replicates cannot be told from digitising error"
        if "error" in table.index:
            exceeds = "exceeds" if fluctuating["p_value"] <= ALPHA else "does not clearly exceed"
            against = f"and {exceeds} digitising error ({_p(fluctuating['p_value'])})"
        yield (
            f"There {directional} directional asymmetry ({side['r2']:.1%} of the variation, "
            f"{_p(side['p_value'])}). Fluctuating asymmetry is {fluctuating['r2']:.1%}, {against}."
        )
    if "repeatability" in tables:
        rows = tables["repeatability"].itertuples()
        values = listing(f"{row.repeatability:.3f} for {row.measure}" for row in rows)
        count = int((np.bincount(sample.individuals.codes) > 1).sum())
        basis = f"{count:,} individual{'s' * (count > 1)}"
        yield f"Going by the replicates of {basis}, the repeatability of digitising is {values}."


def methods(
    options: ShapeOptions,
    sample: Sample,
    questions: Questions,
    model: ShapeModel | None,
    tables: Tables,
) -> str:
    """What was done, for a paper."""
    return " ".join([*_alignment(options, sample), *_tests(sample, questions, model, tables)])


def _alignment(options: ShapeOptions, sample: Sample) -> Iterator[str]:
    aligner, shapes = sample.specimens.aligner, sample.specimens.shapes
    count, landmarks, dimensions = shapes.coordinates.shape
    scales = np.nanmean(np.abs(shapes.coordinates), (1, 2))
    as_read = sample.specimens.as_read.coordinates
    is_mended = ~np.isclose(scales, np.nanmean(np.abs(as_read), (1, 2)), atol=0)
    if reflected := (np.nansum(shapes.coordinates[..., 0] * as_read[..., 0], axis=1) < 0).sum():
        yield f"Mirror images ({reflected:,}) were reflected."
    if is_mended.any():
        yield f"Specimens recorded in another unit ({is_mended.sum():,}) were rescaled."
    if gaps := shapes.missing.sum():
        mirror = "reflection and " * bool(len(aligner.pairs))
        yield f"Gaps ({gaps:,} in all) were filled by {mirror}{_named(aligner.fill)}."
    for choice in aligner.transforms:
        yield f"The landmarks were transformed by {choice.label}."
    yield (
        f"{count:,} specimens, each of {landmarks:,} landmarks in {dimensions} dimensions, were "
        f"aligned by {_named(aligner.superimpose)}."
    )
    if sliding := len(set(aligner.sliders.points)):
        criterion = aligner.sliders.criterion.replace("-", " ").replace("pro", "Pro")
        yield f"{sliding:,} semilandmarks were slid to minimise {criterion}."
    if sample.symmetry is not None:
        yield (
            "Object symmetry was analysed by Procrustes ANOVA of the specimens and their "
            "relabelled reflections (Klingenberg et al. 2002)"
            + ("; only the symmetric part was used further." if options.symmetric else ".")
        )
    if sample.individuals.repeated:
        yield (
            f"Replicates were averaged to {sample.individuals.count:,} individuals, and their "
            "repeatability was taken as the intraclass correlation."
        )
    if sample.trees and len(sample.units) < sample.individuals.count:
        yield f"Individuals were averaged to {len(sample.units):,} species."
    kind = "phylogenetic " * (options.components == "phylogenetic")
    yield f"Variation among {sample.units.noun} was summarised by {kind}principal components."


def _named(choice: Choice) -> str:
    """A component by its own summary."""
    summary = choice.component.summary.rstrip(".") or choice.label
    return summary[0].lower() + summary[1:] + f" ({choice.label})" * bool(choice.parameters)


def _tests(
    sample: Sample, questions: Questions, model: ShapeModel | None, tables: Tables
) -> Iterator[str]:
    if model is not None:
        formula = model.design.formula
        sizes = [name for name in formula.columns if name not in questions.explained.known]
        is_logged = any(v.column.lower() == "size" and not v.transform for v in formula.variables)
        size = f", where {sizes[0]} is {'log ' * is_logged}centroid size," if sizes else ""
        yield (
            f"The model {formula.text.replace('`', '')}{size} was fitted to "
            f"{len(questions.explained):,} {sample.units.noun} by Procrustes ANOVA with "
            f"{'marginal (type II)' if questions.marginal else 'sequential (type I)'} sums of "
            "squares."
        )
        if sample.trees:
            fitted = listing(
                f"{k.replace('_', ' ')} = {v:.3g}" for k, v in model.parameters.items()
            )
            yield (
                "It was fitted to phylogenetically independent contrasts, under "
                + (f"a fitted model of evolution ({fitted})." if fitted else "Brownian motion.")
            )
        how = "permuting the residuals of the model without it"
        if model.rates_vary:
            how = "changing the signs of the residual contrasts of the model without it"
        elif questions.by_species:
            how = "changing the signs of each species' residuals from the model without it"
        yield f"Each term was tested by {how}."
    if "disparity" in tables:
        null = "simulations of one process on the tree" if sample.trees else "permutations"
        yield f"Disparity was measured as Procrustes variance, and compared with {null}."
    if "rates" in tables:
        yield (
            "Net rates of evolution (Adams 2014) were compared among groups by regressing the "
            "sizes of the contrasts on the groups' shares of their branches."
        )
    if "block_rates" in tables:
        yield (
            "Rates were compared among blocks (Denton and Adams 2015) by changing the signs of "
            "their differences in each contrast."
        )
    if model is not None or "tests" in tables:
        yield (
            f"Each test used {questions.permutations:,} resamples, and P-values of pairs were "
            "adjusted by Holm's method."
        )
    if "by_tree" in tables:
        yield (
            f"Tests were repeated on {len(sample.trees):,} trees; estimates were averaged, and the "
            "normal scores of P-values were pooled by Rubin's rules."
        )
