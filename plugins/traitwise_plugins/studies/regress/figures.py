"""The figures of a regression."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from traitwise import Floats
from traitwise.report import COLOURS, INK, Plot, log_axis, panels
from traitwise_methods.comparative import Regression, Variable
from traitwise_methods.comparative.formulas import TRANSFORMS
from traitwise_plugins.studies.drawing.trees import draw_tree, tree_panel

_MOST_PANELS, _MOST_VECTOR_POINTS = 6, 1000


def fit_plot(fit: Regression) -> Plot | None:
    """The response against each predictor that differs between species."""
    factors, is_personal = fit.design.factors, fit.model.strata.personal
    shown = list(
        dict.fromkeys(factors[at].variable for at in np.flatnonzero(~is_personal).tolist())
    )
    if not (shown := shown[:_MOST_PANELS]):
        return None
    levels = fit.design.levels
    groups = [v for v in shown if 0 < len(levels.get(v.column, ())) <= len(COLOURS)]
    figure, axes = panels(len(shown), columns=2, height=4.2 if len(shown) < 3 else 3.2)
    response = fit.design.formula.response
    for panel, variable in zip(axes, shown, strict=True):
        if variable.column in levels:
            _by_level(panel, fit, variable)
        else:
            _along(panel, fit, variable, groups[0] if groups else None)
            _label(panel, "x", variable)
        _label(panel, "y", response)
        if fit.family == "binomial":
            panel.set_ylabel(f"Probability that {response.column} is {fit.model.outcome or 1}")
    caption = "The fit between species with its 95% band; each point is a species' mean."
    if len(shown) > 1:
        moved = ", and the points are moved to match" * (fit.family == "gaussian")
        caption += f" Predictors that a panel does not show are held at their means{moved}."
    return Plot("fit", figure, caption)


def residual_plot(fit: Regression) -> Plot:
    """Each species' residual beside its tip."""
    figure, axes = tree_panel(fit.tree)
    residuals = fit.species["residual"].to_numpy()
    draw_tree(axes, fit.tree, bars=residuals)
    caption = (
        f"Residuals of {fit.design.formula.response.label}, from {np.nanmin(residuals):.2g} "
        f"(orange, below the fit) to {np.nanmax(residuals):.2g} (blue, above it). Relatives that "
        "lean the same way share something that the formula lacks."
    )
    return Plot("residuals", figure, caption)


def _places(fit: Regression, variable: Variable) -> list[int]:
    return [at for at, factor in enumerate(fit.design.factors) if factor.variable == variable]


def _indicators(fit: Regression, variable: Variable) -> Mapping[str, list[bool]]:
    """For each level, the values of a category's factors."""
    coded = [fit.design.factors[at].level for at in _places(fit, variable)]
    return {level: [level == own for own in coded] for level in fit.design.levels[variable.column]}


def _level_of(fit: Regression, variable: Variable) -> Floats:
    """The position of the level that is nearest to each species' mean indicators."""
    indicators = np.array(list(_indicators(fit, variable).values()))
    distances = np.square(fit.base[:, None, _places(fit, variable)] - indicators).sum(axis=2)
    return np.asarray(distances.argmin(axis=1))


def _points(fit: Regression, free: list[int]) -> Floats:
    """The species' responses, were all factors but some at their means."""
    if fit.family != "gaussian":
        return np.asarray(fit.species["observed"])
    base = np.tile(fit.base.mean(axis=0), (len(fit.base), 1))
    base[:, free] = fit.base[:, free]
    return np.asarray(fit.band(base)[0] + fit.species["residual"])


def _along(panel: Axes, fit: Regression, variable: Variable, group: Variable | None) -> None:
    [place], places = _places(fit, variable), [] if group is None else _places(fit, group)
    levels = {"": []} if group is None else _indicators(fit, group)
    members = np.zeros(len(fit.base)) if group is None else _level_of(fit, group)
    x, y = fit.base[:, place], _points(fit, [place, *places])
    to_x, to_y = (TRANSFORMS[v.transform].inverse for v in (variable, fit.design.formula.response))
    for number, (level, indicators) in enumerate(levels.items()):
        if not (own := members == number).any():
            continue
        base, colour = np.tile(fit.base.mean(axis=0), (60, 1)), COLOURS[number]
        base[:, place], base[:, places] = np.linspace(x[own].min(), x[own].max(), 60), indicators
        line, lower, upper = to_y(fit.band(base))
        panel.fill_between(to_x(base[:, place]), lower, upper, color=colour, alpha=0.15, lw=0)
        panel.plot(to_x(base[:, place]), line, color=colour, label=level[:30], zorder=3)
        _scatter(panel, to_x(x[own]), to_y(y[own]), colour)
    if group is not None:
        names = [str(line.get_label()) for line in panel.lines]
        panel.legend(panel.lines, names, title=group.column)


def _by_level(panel: Axes, fit: Regression, variable: Variable) -> None:
    places, levels = _places(fit, variable), _indicators(fit, variable)
    members, to_y = _level_of(fit, variable), TRANSFORMS[fit.design.formula.response.transform]
    base = np.tile(fit.base.mean(axis=0), (len(levels), 1))
    base[:, places] = list(levels.values())
    middle, lower, upper = to_y.inverse(fit.band(base))
    spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(members))
    colours = np.take(COLOURS, members.astype(int), mode="wrap")
    _scatter(panel, members + spread, to_y.inverse(_points(fit, places)), colours)
    panel.errorbar(range(len(levels)), middle, [middle - lower, upper - middle], fmt="o", color=INK)
    slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if len(levels) > 4 else {}
    panel.set_xticks(range(len(levels)), [level[:24] for level in levels], **slant)
    panel.set_xlabel(variable.column)


def _scatter(panel: Axes, x: Floats, y: Floats, colours: Any) -> None:
    many = len(x) > _MOST_VECTOR_POINTS
    panel.scatter(x, y, s=3 if many else 14, c=colours, alpha=0.6, lw=0, rasterized=many)


def _label(panel: Axes, which: Literal["x", "y"], variable: Variable) -> None:
    panel.set(**{f"{which}label": variable.column})
    if variable.transform.startswith("log"):
        log_axis(panel, which)
