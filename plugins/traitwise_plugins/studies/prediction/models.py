"""A user's choice of model, imputer and transforms, and the table completer that it builds."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

import attrs

from traitwise import Choice, Context, Registry, Tree, option
from traitwise.contracts import ProbabilisticImputer
from traitwise_plugins.regressors.tuning import Tuned
from traitwise_plugins.studies.prediction.completers import ByImputation, ByRegression
from traitwise_plugins.studies.prediction.features import Features, Step

DEFAULT_IMPUTER = "knn"


@attrs.frozen
class Model:
    """A checked recipe, which can be sent to a worker and built there.

    Attributes:
        predictor: A regressor, or an imputer that completes the table by itself.
        imputer: What fills the predictors' gaps; None if every later step accepts them.
        transforms: Applied in order to the predictors.
        label: The recipe as it was asked for, without defaults.
    """

    predictor: Choice
    imputer: Choice | None
    transforms: tuple[Choice, ...]
    label: str

    @classmethod
    def of(
        cls,
        registry: Registry | Context,
        model: option.ComponentSpec,
        imputer: option.ComponentSpec = None,
        transforms: Sequence[option.ComponentSpec] = (),
    ) -> Self:
        """Check the specs. Through a `Context`, the components are also cited in the report.

        A model that is itself an imputer has no use for another, unless a transform needs one.
        """
        predictor = registry.choose("model", model)
        steps = tuple(registry.choose("transformer", spec) for spec in transforms)
        later = [*steps, predictor] if predictor.role == "regressor" else steps
        needs_filling = not all("missing" in step.component.accepts for step in later)
        named = [] if imputer is None else [registry.choose("imputer", imputer)]
        if predictor.role == "imputer" and not needs_filling:
            named = []
        label = " + ".join(choice.label for choice in (predictor, *named, *steps))
        if needs_filling and not named:
            named = [registry.choose("imputer", DEFAULT_IMPUTER)]
        return cls(predictor, named[0] if named else None, steps, label)

    def build(
        self,
        *,
        tree: Tree | None,
        targets: Sequence[str],
        random_state: int,
        by_clade: bool = False,
    ) -> Any:
        """An unfitted completer. With ``by_clade``, its inner folds hold out whole clades."""
        supplies = {"tree": tree, "random_state": random_state}
        features = self.features(**supplies)
        if self.predictor.role == "regressor":
            regressor = self.regressor(**supplies)
            return ByRegression(features, regressor, list(targets), tree if by_clade else None)
        imputer = _step(self.predictor, targets=list(targets), **supplies)
        if not self.transforms and isinstance(imputer.estimator, ProbabilisticImputer):
            return imputer.estimator
        return ByImputation(features if self.transforms else None, imputer, list(targets))

    def features(self, **supplies: object) -> Features:
        """The unfitted steps that come before the predictor."""
        imputer = None if self.imputer is None else _step(self.imputer, **supplies)
        transformers = [_step(choice, **supplies) for choice in self.transforms]
        return Features(imputer, transformers, self.keeps_categories)

    def regressor(self, **supplies: object) -> Step:
        """The unfitted regressor, which tunes whatever its grid holds and its spec leaves open."""
        return _step(self.predictor, **supplies)

    @property
    def choices(self) -> list[Choice]:
        """Every step, in the order in which the data meets them."""
        return [*filter(None, [self.imputer]), *self.transforms, self.predictor]

    @property
    def features_key(self) -> Hashable:
        """Equal for models whose `features` are the same."""
        steps = ((choice.label, id(choice.component)) for choice in self.choices[:-1])
        return self.keeps_categories, self.imputer is None, *steps

    @property
    def keeps_categories(self) -> bool:
        """Whether text columns reach the predictor as they are, and not as indicators."""
        steps = (*self.transforms, self.predictor)
        return all("categories" in step.component.accepts for step in steps)


def choose_model(
    context: Context,
    model: option.ComponentSpec,
    imputer: option.ComponentSpec = None,
    transforms: Sequence[option.ComponentSpec] = (),
) -> Model:
    """`Model.of` for a running study."""
    chosen = Model.of(context, model, imputer, transforms)
    if imputer is not None and chosen.imputer is None:
        context.note(f"--imputer does not apply to {chosen.label}, which deals with gaps itself.")
    return chosen


def _step(choice: Choice, **supplies: object) -> Step:
    def built(value: object) -> object:
        if isinstance(value, list):
            return [built(item) for item in value]
        return _step(value, **supplies) if isinstance(value, Choice) else value

    parameters = {name: built(value) for name, value in choice.parameters.items()}
    estimator = attrs.evolve(choice, parameters=parameters).build(**supplies)
    grid = {k: list(values) for k, values in choice.component.grid.items() if k not in parameters}
    if grid and choice.role.endswith("regressor"):
        estimator = Tuned(estimator, grid)
    takes_categories = "categories" in choice.component.accepts
    takes_frame = takes_categories or any(component.needs for component in choice.components())
    return Step(estimator, takes_frame, takes_categories)
