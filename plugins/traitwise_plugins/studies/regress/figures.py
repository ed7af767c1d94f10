"""The figures of a regression."""

from collections.abc import Mapping

import numpy as np

from traitwise import Bools, Floats
from traitwise.report import COLOURS, INK, Plot
from traitwise_methods.comparative import Regression, Variable
from traitwise_methods.comparative.formulas import TRANSFORMS
from traitwise_plugins.studies.drawing.charts import (
    MARGIN,
    Chart,
)
from traitwise_plugins.studies.drawing.sketch import (
    Axis,
    Box,
    Sketch,
    shortened,
)
from traitwise_plugins.studies.drawing.trees import BARS, TreeDrawing

_MOST_PANELS, _CURVE_POINTS = 6, 60
#: With more points than this, each is drawn smaller.
_CROWD = 1000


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
    sketch, response = Sketch(), fit.design.formula.response.column
    if groups and any(variable.column not in levels for variable in shown):
        names = (f"{groups[0].column}: {shortened(name, 30)}" for name in levels[groups[0].column])
        sketch.legend(dict(zip(names, COLOURS, strict=False)))
    if fit.family == "binomial":
        response = f"Probability that {response} is {fit.model.outcome or 1}"
    height = 420 if len(shown) < 3 else 320
    boxes = sketch.panels([""] * len(shown), height, MARGIN, min(len(shown), 2))
    for box, variable in zip(boxes, shown, strict=True):
        if variable.column in levels:
            chart = _by_level(sketch, box, fit, variable)
        else:
            chart = _along(sketch, box, fit, variable, groups[0] if groups else None)
        sketch.y_axis(chart.y, box.left, response)
    caption = "The fit between species with its 95% band; each point is a species' mean."
    if len(shown) > 1:
        moved = ", and the points are moved to match" if fit.family == "gaussian" else ""
        caption += f" Predictors that a panel does not show are held at their means{moved}."
    if not fit.is_measured.all():
        caption += " A species has no point where its predictor was drawn, not measured."
    return Plot("fit", sketch.svg(), caption)


def residual_plot(fit: Regression) -> Plot:
    """Each species' residual beside its tip."""
    residuals = fit.species["residual"].to_numpy()
    drawing = TreeDrawing.alone(fit.tree, BARS)
    drawing.branches()
    drawing.bars(residuals)
    caption = (
        f"Residuals of {fit.design.formula.response.label}, from {np.nanmin(residuals):.2g} "
        f"(orange, below the fit) to {np.nanmax(residuals):.2g} (blue, above it). Relatives that "
        "lean the same way share something that the formula lacks."
    )
    return Plot("residuals", drawing.sketch.svg(), caption)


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


def _at_means(fit: Regression, rows: int) -> Floats:
    return np.tile(fit.base.mean(axis=0), (rows, 1))


def _points(fit: Regression, free: list[int]) -> Floats:
    """The species' responses, were all factors but some at their means."""
    if fit.family != "gaussian":
        return np.asarray(fit.species["observed"])
    base = _at_means(fit, len(fit.base))
    base[:, free] = fit.base[:, free]
    return np.asarray(fit.band(base)[0] + fit.species["residual"])


def _along(
    sketch: Sketch, box: Box, fit: Regression, variable: Variable, group: Variable | None
) -> Chart:
    [place] = _places(fit, variable)
    places = [] if group is None else _places(fit, group)
    levels = {"": []} if group is None else _indicators(fit, group)
    members = np.zeros(len(fit.base)) if group is None else _level_of(fit, group)
    x, y = fit.base[:, place], _points(fit, [place, *places])
    to_x, to_y = (TRANSFORMS[v.transform].inverse for v in (variable, fit.design.formula.response))
    bands = {}
    for number, indicators in enumerate(levels.values()):
        if (own := members == number).any():
            base = _at_means(fit, _CURVE_POINTS)
            base[:, place] = np.linspace(x[own].min(), x[own].max(), _CURVE_POINTS)
            base[:, places] = indicators
            bands[COLOURS[number]] = to_x(base[:, place]), *to_y(fit.band(base))
    points = np.column_stack([to_x(x), to_y(y)])
    edges = [np.column_stack([grid, edge]) for grid, *curves in bands.values() for edge in curves]
    logs = _is_logged(variable), _is_logged(fit.design.formula.response)
    chart = Chart.around(sketch, box, np.vstack([points, *edges]), *logs)
    _scatter(chart, points, members, fit.is_measured[:, [place, *places]])
    for colour, (grid, line, lower, upper) in bands.items():
        chart.band(grid, lower, upper, colour, 0.15)
        chart.lines(np.column_stack([grid, line]), colour, 2)
    sketch.x_axis(chart.x, box.bottom, variable.column)
    return chart


def _by_level(sketch: Sketch, box: Box, fit: Regression, variable: Variable) -> Chart:
    places, levels = _places(fit, variable), _indicators(fit, variable)
    members, to_y = _level_of(fit, variable), TRANSFORMS[fit.design.formula.response.transform]
    base = _at_means(fit, len(levels))
    base[:, places] = list(levels.values())
    middle, lower, upper = to_y.inverse(fit.band(base))
    spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(members))
    points = np.column_stack([members + spread, to_y.inverse(_points(fit, places))])
    room = (box.right - box.left) / len(levels)
    names = [shortened(level, 24) for level in levels]
    is_slanted = 6 * max(map(len, names)) > room
    bottom = box.bottom - 3.5 * max(map(len, names)) if is_slanted else box.bottom
    log = _is_logged(fit.design.formula.response)
    y = Axis.around([*points[:, 1], *lower, *upper], bottom, box.top, log)
    chart = Chart(sketch, Axis(-0.5, len(levels) - 0.5, box.left, box.right), y)
    _scatter(chart, points, members, fit.is_measured[:, places])
    x = chart.x(np.arange(len(levels)))
    sketch.lines(x, y(lower), x, y(upper), INK, 2)
    sketch.dots(x, y(middle), INK, 8)
    sketch.x_axis(
        chart.x, bottom, marks=[(at, "" if is_slanted else name) for at, name in enumerate(names)]
    )
    for name, at in zip(names, x, strict=True) if is_slanted else ():
        sketch.text(at, bottom + 14, name, "end", transform=f"rotate(-35 {at:.1f} {bottom + 14})")
    sketch.text((box.left + box.right) / 2, box.bottom + 31, variable.column, "middle")
    return chart


def _scatter(chart: Chart, points: Floats, members: Floats, is_measured: Bools) -> None:
    """A point at a drawn value would pass for evidence, and lies close to the line by design."""
    shown = is_measured.all(axis=1)
    colours = np.take(COLOURS, members[shown].astype(int), mode="wrap")
    chart.dots(points[shown], colours, 2.4 if len(points) > _CROWD else 5.2, opacity=0.6)


def _is_logged(variable: Variable) -> bool:
    return variable.transform.startswith("log")
