"""A user's choice of model, imputer and transforms, and the table completer that it builds."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Self

import attrs

from traitwise import Choice, Context, Registry, Tree, offers, option
from traitwise.contracts import ProbabilisticImputer
from traitwise_methods.imputation import Training
from traitwise_plugins.evaluation.completers import (
    ByDistribution,
    ByImputation,
    ByRegression,
    Completer,
)
from traitwise_plugins.evaluation.features import Features, Filling
from traitwise_plugins.evaluation.steps import Step

DEFAULT_MODEL, DEFAULT_IMPUTER = "auto", "knn"


@attrs.frozen
class Pipeline:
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
        A classifier leaves the numbers to the default model.
        """
        predictor = registry.choose("model", model)
        if predictor.role == "classifier":
            predictor = registry.choose("model", DEFAULT_MODEL)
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
        unmeasured_species: bool | None = None,
    ) -> Completer:
        """An unfitted completer.

        Args:
            by_clade: Whether its inner folds hold out whole clades.
            unmeasured_species: The only kind of gap that it will be asked about, if there is one.
        """
        supplies = {"tree": tree, "random_state": random_state}
        if self.predictor.role == "regressor":
            steps = partial(self.features, **supplies), partial(self.regressor, **supplies)
            return ByRegression(*steps, targets, tree if by_clade else None)
        imputer = Step.of(self.predictor, targets=list(targets), **supplies)
        if unmeasured_species is not None and offers(imputer.estimator, "expecting"):
            imputer.estimator.expecting(unmeasured_species=unmeasured_species)
        if not self.transforms and isinstance(imputer.estimator, ProbabilisticImputer):
            return ByDistribution(imputer.estimator)
        features = self.features(**supplies) if self.transforms else None
        return ByImputation(features, Filling(imputer), targets)

    def fit(self, training: Training, seed: int) -> Completer:
        """A completer that is fitted to a whole table."""
        completer = self.build(tree=training.tree, targets=training.targets, random_state=seed)
        return completer.fit(training.data, training.copies.merged_errors)

    def features(self, **supplies: object) -> Features:
        """The unfitted steps that come before the predictor."""
        imputer = None if self.imputer is None else Step.of(self.imputer, **supplies)
        transformers = [Step.of(choice, **supplies) for choice in self.transforms]
        return Features(imputer, transformers, self.keeps_categories)

    def regressor(self, **supplies: object) -> Step:
        """The unfitted regressor, which tunes whatever its grid holds and its spec leaves open."""
        return Step.of(self.predictor, **supplies)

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


def choose_pipeline(
    context: Context,
    model: option.ComponentSpec,
    imputer: option.ComponentSpec = None,
    transforms: Sequence[option.ComponentSpec] = (),
) -> Pipeline:
    """`Pipeline.of` for a running study."""
    chosen = Pipeline.of(context, model, imputer, transforms)
    if (asked := context.registry.choose("model", model)).role == "classifier":
        context.note(
            f"{asked.label} predicts only categories; numbers were left to {DEFAULT_MODEL}."
        )
    if imputer is not None and chosen.imputer is None:
        context.note(f"--imputer does not apply to {chosen.label}, which deals with gaps itself.")
    return chosen


def distinct(pipelines: Iterable[Pipeline]) -> list[Pipeline]:
    """Each recipe once, under a label of its own."""
    by_label: dict[str, Pipeline] = {}
    for each in pipelines:
        twin = by_label.get(each.label)
        if twin is not None and twin.choices != each.choices:
            # Two instances from Python can print alike.
            each = attrs.evolve(each, label=f"{each.label} #{len(by_label) + 1}")
        by_label.setdefault(each.label, each)
    return list(by_label.values())
