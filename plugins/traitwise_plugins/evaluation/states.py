"""The pipeline of a categorical target, and the scores of its held-out probabilities."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Choice, Context, Floats, Ints, Tree, load, name_key, offers, option
from traitwise_methods import categories
from traitwise_methods.imputation import Training
from traitwise_plugins.evaluation.completers import Completer
from traitwise_plugins.evaluation.pipeline import DEFAULT_MODEL, Pipeline
from traitwise_plugins.evaluation.steps import Answer, Step

BASELINE = "commonest"


@attrs.frozen
class StatePipeline(Pipeline):
    """A classifier, an imputer that offers ``predict_states``, or else the default blend.

    Attributes:
        states: Each target's states, in their order.
        by_species: Whether each is one fact per species. The whole table decides, not a fold.
    """

    states: Mapping[str, Sequence[str]]
    by_species: Mapping[str, bool]

    @classmethod
    def choose(
        cls,
        context: Context,
        model: option.ComponentSpec,
        classifier: option.ComponentSpec,
        table: pd.DataFrame,
        states: Mapping[str, Sequence[str]],
    ) -> Self:
        """A model of numbers gives way to the classifier of its name, or else to the default."""
        registry = context.registry
        if classifier is None:
            chosen = registry.choose("model", model)
            namesakes = {entry.component.name for entry in registry.entries("classifier")}
            if chosen.role != "classifier" and not offers_states(chosen):
                has_namesake = chosen.component.name in namesakes
                classifier, model = chosen.component.name if has_namesake else None, DEFAULT_MODEL
        chosen = context.choose(
            *(("model", model) if classifier is None else ("classifier", classifier))
        )
        by_species = {name: categories.belongs_to_species(table[name]) for name in states}
        return cls(chosen, None, (), chosen.label, states, by_species)

    def build(self, *, tree: Tree | None, random_state: int, **unused: Any) -> "ByStates":
        return ByStates(self, tree, random_state)

    def fit(self, training: Training, seed: int) -> "ByStates":
        """It is given every copy, and told whose each is when it predicts."""
        return ByStates(self, training.tree, seed).fit(training.copies.table)


def offers_states(choice: Choice) -> bool:
    return choice.role == "imputer" and offers(load(choice.component.factory), "predict_states")


@attrs.define(slots=False)
class ByStates(Completer):
    """Learns when it is asked, so as to learn from rows with the same gaps as those asked about."""

    pipeline: StatePipeline
    tree: Tree | None
    seed: int
    _training: pd.DataFrame = attrs.field(init=False)

    def fit(self, data: pd.DataFrame, errors: pd.DataFrame | None = None) -> Self:
        self._training = data
        return self

    def predict(
        self, rows: pd.DataFrame | None, target: str, individuals: Ints | None = None
    ) -> "categories.StatePrediction":
        """For the training table, followed by any other rows."""
        table = self._training if rows is None else _joined(self._training, rows)
        choice, settings = self.pipeline.predictor, dict[str, Any]()
        if choice.role == "classifier":
            settings["classifier"] = lambda: _Classifier(self._step())
        elif offers_states(choice):
            settings["votes"] = self._imputer.predict_states(table.assign(**{target: None}), target)
        return categories.predict_states(
            table,
            target,
            self.tree,
            by_species=self.pipeline.by_species[target],
            individuals=individuals,
            wanted=None if rows is None else np.arange(len(table)) >= len(self._training),
            seed=self.seed,
            **settings,
        )

    def answer(self, rows: pd.DataFrame, target: str) -> Answer:
        states = self.pipeline.states[target]
        found = self.predict(rows, target).probabilities[len(self._training) :]
        found = found.reindex(columns=states, fill_value=0.0)
        shares = self._training[target].value_counts(normalize=True).reindex(states, fill_value=0.0)
        answer = {"predicted": np.array(states, object)[found.to_numpy().argmax(axis=1)]}
        answer |= {f"p({state})": found[state].to_numpy() for state in states}
        return answer | {f"share({s})": np.full(len(rows), shares[s]) for s in states}

    def _step(self) -> Step:
        return Step.of(self.pipeline.predictor, tree=self.tree, random_state=self.seed)

    @cached_property
    def _imputer(self) -> Any:
        return self._step().estimator.fit(self._training)


@attrs.frozen
class _Classifier:
    """Gives a classifier its features in the form that it asks for."""

    step: Step

    def fit(self, X: pd.DataFrame, y: Ints) -> Self:
        self.step.estimator.fit(self.step.view(X), y)
        return self

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return np.asarray(self.step.estimator.predict_proba(self.step.view(X)))


def _joined(training: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """One table, in which the rows' species are spelt as in training."""
    if training.index.name == "species" and not rows.index.isin(training.index).all():
        spellings = {name_key(name): name for name in training.index.unique()}
        rows = rows.rename(index=lambda name: spellings.get(name_key(name), name))
    return pd.concat([training, rows.astype(training.dtypes)])


@attrs.frozen(eq=False)
class Forecasts:
    """Held-out cells of one target: what was observed, predicted, and known of the shares."""

    observed: Ints
    probabilities: Floats
    shares: Floats
    weights: Floats

    @classmethod
    def of(cls, cells: pd.DataFrame, states: Sequence[str]) -> Self:
        """From the lines of `HeldOut.frame`."""
        own, shares = (cells[[f"{of}({s})" for s in states]].to_numpy() for of in ("p", "share"))
        observed = pd.Index(states).get_indexer(cells["observed"])
        return cls(observed, own, shares, cells["weight"].to_numpy())

    def baseline(self) -> Self:
        """As if only the states' shares in training were known."""
        return attrs.evolve(self, probabilities=self.shares)

    def scores(self) -> dict[str, float]:
        found = categories.state_scores(
            self.observed, self.probabilities, self.shares, self.weights
        )
        return {"n": len(self.observed)} | found

    def squared_errors(self) -> Floats:
        """Each cell's Brier score, weighted."""
        truth = np.eye(self.shares.shape[1])[self.observed]
        return np.asarray(self.weights * np.square(self.probabilities - truth).sum(axis=1))


def as_written(cells: pd.DataFrame, states: Sequence[str]) -> pd.DataFrame:
    """Held-out cells as they are written: with the probabilities of the two states named."""
    found = Forecasts.of(cells, states)
    kept = cells[["splitter", "model", "trait", "fold", "row", "species", "case"]]
    return kept.assign(
        observed=cells["observed"],
        predicted=cells["predicted"],
        p_observed=found.probabilities[np.arange(len(cells)), found.observed],
        p_predicted=found.probabilities.max(axis=1),
    )
