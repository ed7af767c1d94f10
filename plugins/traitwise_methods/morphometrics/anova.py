"""Procrustes regression and analysis of variance, with or without a tree."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, InputError, Ints, Tree, find_name, name_key
from traitwise.contracts import EvolutionModel
from traitwise_methods import comparative
from traitwise_methods.morphometrics.alignment import Aligned
from traitwise_methods.morphometrics.comparisons import pair_table
from traitwise_methods.morphometrics.hypotheses import Hypothesis, Resampling
from traitwise_methods.morphometrics.shape_rows import ShapeRows, ShapeVariables, compacted
from traitwise_methods.morphometrics.significance import NullDistribution


@attrs.frozen(eq=False, slots=False)
class ShapeModel:
    """A linear model of shape; see `procrustes_anova`.

    Attributes:
        design: The formula as columns, with its rows in the order of any tree's tips.
    """

    design: comparative.Design
    _rows: ShapeRows
    _table: pd.DataFrame
    _evolution: EvolutionModel | None
    _marginal: bool
    _count: int
    _seed: int
    _clusters: Ints | None

    @property
    def parameters(self) -> Mapping[str, float]:
        """Those of the evolution model."""
        return {} if self._fit is None else self._fit.parameters

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A row for each column of the design, and a column for each shape variable."""
        white = [_whitened(self._even_fit, x) for x in (self.design.matrix, self._rows.values)]
        return pd.DataFrame(np.linalg.lstsq(white[0], white[1])[0], index=self.design.names)

    @property
    def residuals(self) -> Floats:
        """What the formula leaves of each shape, in the order in which they were given."""
        fitted = self.design.matrix @ self.coefficients.to_numpy()
        return self._rows.as_given(self._rows.values - fitted)

    @cached_property
    def terms(self) -> pd.DataFrame:
        """``term``, ``df``, ``sum_of_squares``, ``r2``, ``f``, ``effect_size`` and ``p_value``.

        On a tree, ``contrasts`` says how many independent changes a term effectively rests on.
        """
        white, values = (_whitened(self._even_fit, x) for x in (self.design.matrix, self._values))
        every = list(range(white.shape[1]))

        def left_by(columns: list[int]) -> float:
            basis = np.linalg.qr(white[:, columns]).Q
            return float(np.square(values - basis @ (basis.T @ values)).sum())

        total, error, rows = left_by([0]), left_by(every) / self.error_df, []
        for label, added in self.design.terms.items():
            reduced = self.design.without(label)[0] if self._marginal else every[: added[0]]
            parts = reduced, added, [at for at in every if at not in reduced + added]
            null = self._test(Hypothesis(*(self.design.matrix[:, part] for part in parts)))
            squares = left_by(reduced) - left_by(reduced + added)
            row = {"term": label, "df": len(added), "sum_of_squares": squares}
            row |= {"r2": squares / total, "f": squares / len(added) / error}
            row |= {"effect_size": null.effect_size, "p_value": null.p_value}
            if self._fit is not None:
                row["contrasts"] = Hypothesis(*(white[:, part] for part in parts)).effective_rows
            rows.append(row)
        return pd.DataFrame(rows)

    @property
    def error_df(self) -> int:
        return int(np.subtract(*self.design.matrix.shape))

    def means(
        self, column: str, at: Sequence[object] | None = None, among: Bools | None = None
    ) -> pd.DataFrame:
        """The mean shape had every row been of each level, or ``at`` each value, of a column.

        ``among`` marks the rows to average, such as a group's, in the order of the given shapes.
        """
        table = self._table if among is None else self._table[among[self._rows.order]]
        return self._mean_designs(table, column, at) @ self.coefficients

    def pairs(self, column: str) -> pd.DataFrame:
        """The Procrustes distance between each two of those means, and its test.

        Each null model makes only those two alike, so a third group's difference cannot leak in.
        """
        designs = self._mean_designs(self._table, column, None)
        means = self.means(column).to_numpy()

        def compare(a: int, b: int) -> tuple[float, NullDistribution]:
            difference = (designs.iloc[a] - designs.iloc[b]).to_numpy()
            null = self._test(Hypothesis.no_difference(self.design.matrix, difference))
            return float(np.linalg.norm(means[a] - means[b])), null

        return pair_table(list(designs.index), "distance", compare)

    def _mean_designs(
        self, table: pd.DataFrame, column: str, at: Sequence[object] | None
    ) -> pd.DataFrame:
        if at is None:
            at = self.design.levels[find_name(column, list(self.design.levels), "category")]
        heading = find_name(column, list(table), "column")
        rows = [self.design.at(table.assign(**{heading: one})).mean(axis=0) for one in at]
        return pd.DataFrame(rows, index=list(at), columns=self.design.names)

    @cached_property
    def _values(self) -> Floats:
        return compacted(self._rows.values - self._rows.values.mean(axis=0))

    @cached_property
    def _fit(self) -> "comparative.GlsFit | None":
        return self._fitted(self.design.matrix)

    @cached_property
    def _even_fit(self) -> "comparative.GlsFit | None":
        """For estimates: branch rates that were fitted around an effect would inflate its R²."""
        return self._fitted(self.design.matrix, equal_rates=True)

    def _fitted(self, predictors: Floats, equal_rates: bool = False) -> "comparative.GlsFit | None":
        if (tree := self._rows.tree) is None:
            return None
        return comparative.fit_gls(
            self._values, predictors, tree, self._evolution, reml=True, equal_rates=equal_rates
        )

    @cached_property
    def rates_vary(self) -> bool:
        """Whether the residuals evolved at uneven rates, so that contrasts cannot be permuted."""
        if (fit := self._fit) is None:
            return False
        left = comparative.with_fitted_rates(fit.tree, fit.tips.unscaled(fit.residuals))[1]
        return bool(left or fit.parameters.get("rate_spread"))

    def _test(self, hypothesis: Hypothesis) -> NullDistribution:
        # Rates fitted around an effect hide the very bursts that imitate it; so refit without it.
        fit = self._fitted(hypothesis.reduced) if self.rates_vary else self._fit
        permute = not self.rates_vary and self._clusters is None
        flip = fit is not None or not permute
        if flip:
            # Among species, a later term's effect is part of what could imitate this one's.
            hypothesis = attrs.evolve(hypothesis, later=hypothesis.later[:, :0])
        resampling = Resampling(self._count, self._seed, permute, flip, self._clusters)
        white = hypothesis.with_columns(_whitened(fit, hypothesis.columns))
        return resampling.test(_whitened(fit, self._values), white)


def procrustes_anova(
    shapes: ShapeVariables,
    formula: "str | comparative.Formula",
    table: pd.DataFrame | None = None,
    tree: Tree | None = None,
    *,
    evolution: EvolutionModel | None = None,
    marginal: bool = False,
    clusters: Any = None,
    permutations: int = 999,
    seed: int = 0,
) -> ShapeModel:
    """Regress shape on a formula, as geomorph's ``procD.lm`` and ``procD.pgls`` do.

    A term's sum of squares is the fall in squared Procrustes distance from the fitted shapes when
    it joins the terms before it, and F = (SS / df) / (error SS / error df). P comes from permuting
    the residuals of the model without it. On a tree, all this is done with contrasts under a fitted
    model of evolution; where branch rates vary, the contrasts are not permuted but change sign.
    Branch rates enter P and the effect size, but not the estimates.

    Args:
        shapes: One for each individual or, with a tree, for each species.
        formula: Such as ``"shape ~ size + diet"``; see `comparative.parse_formula`.
        table: The predictors, matched by its index if that and the shapes have names. For the
            result of `procrustes`, ``size`` and ``log(size)`` are both log centroid size, and
            ``centroid_size`` is the size itself, unless the table has columns of those names.
        evolution: By default Pagel's λ, with branch rates if they vary.
        marginal: Test each term after all the others but its own interactions (type II).
        clusters: Without a tree, labels of rows that are not independent, such as their species;
            the residuals of each cluster then change sign together.

    Returns:
        ``.terms``, ``.coefficients``, ``.residuals``, ``.means(column)`` and ``.pairs(column)``.

    >>> shapes = np.repeat([[0.0, 0], [3, 4]], 8, axis=0) + np.tile([[0, 1], [0, -1]], (8, 1))
    >>> table = pd.DataFrame({"diet": ["ants"] * 8 + ["seeds"] * 8})
    >>> model = procrustes_anova(shapes, "shape ~ diet", table)
    >>> model.terms[["df", "sum_of_squares"]].round(6).values.tolist()
    [[1.0, 100.0]]
    >>> model.pairs("diet")["distance"].round(6).tolist()
    [5.0]
    """
    rows = ShapeRows.of(shapes, tree)
    known = pd.DataFrame(index=range(len(rows.values))) if table is None else rows.beside(table)
    formula = comparative.parse_formula(formula)
    if isinstance(shapes, Aligned):
        known = known.assign(**size_columns(formula, shapes.sizes[rows.order], list(known)))
    design = comparative.design_matrix(formula, known)
    count, width = design.matrix.shape
    if width == 1 or count < width + 2:
        raise InputError(
            f"{design.formula.text} has {width - 1} coefficients besides the mean for {count} "
            "shapes; it needs at least one, and three more shapes than that."
        )
    if np.isnan(design.matrix).any():
        raise InputError(
            f"The predictors of {design.formula.text} have gaps; leave out those rows."
        )
    codes = None if clusters is None or tree is not None else rows.grouped(clusters)[0]
    return ShapeModel(design, rows, known, evolution, marginal, permutations, seed, codes)


def size_columns(
    formula: "comparative.Formula", sizes: Floats, headings: Sequence[str]
) -> dict[str, Floats]:
    """The columns of a formula that stand for centroid size, with their values."""
    own = {name_key(heading) for heading in headings}
    transformed = {variable.column for variable in formula.variables if variable.transform}
    return {
        column: np.log(sizes) if name_key(column) == "size" and column not in transformed else sizes
        for column in formula.columns
        if name_key(column) in {"size", "centroid size", "csize"} - own
    }


def _whitened(fit: "comparative.GlsFit | None", columns: Floats) -> Floats:
    """On a tree, the contrasts and then the root."""
    return columns if fit is None else fit.tips.whiten(columns)[0]
