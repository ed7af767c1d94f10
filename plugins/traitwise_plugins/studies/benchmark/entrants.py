"""The models of a benchmark, and what each can predict."""

import re
from collections.abc import Sequence
from typing import Any, Self

import attrs

from traitwise import Context, option
from traitwise_plugins.evaluation.pipeline import Pipeline, choose_pipeline, distinct
from traitwise_plugins.evaluation.states import StatePipeline
from traitwise_plugins.evaluation.task import Task

NUMBERS, CATEGORIES = "numbers", "categories"
_PLUS = re.compile(r"\s*\+\s*(?![^(]*\))")


@attrs.frozen
class Entrant:
    """A model with the steps before it, as ``ridge + knn + phylo-eigenvectors`` names them."""

    model: option.ComponentSpec
    imputer: option.ComponentSpec
    transform: Sequence[option.ComponentSpec]

    @classmethod
    def of(cls, spec: Any, context: Context) -> Self:
        model, *steps = _PLUS.split(spec) if isinstance(spec, str) else [spec]
        imputers = {entry.component.name for entry in context.registry.entries("imputer")}
        imputer = steps.pop(0) if steps and steps[0].partition("(")[0].strip() in imputers else None
        Pipeline.of(context.registry, model, imputer, steps)
        return cls(model, imputer, steps)

    def pipeline(self, predicts: str, task: Task, context: Context) -> Pipeline | None:
        """None where another model would stand in, which must not be ranked in this one's name."""
        asked = context.registry.choose("model", self.model)
        if predicts == NUMBERS:
            steps = self.model, self.imputer, self.transform
            return None if asked.role == "classifier" else choose_pipeline(context, *steps)
        states = {target: task.kinds[target].states for target in task.targets}
        uncited = Context(context.options, context.registry)
        chosen = StatePipeline.choose(uncited, self.model, None, task.data, states)
        if chosen.predictor.component.name != asked.component.name:
            return None
        context.used += uncited.used
        return chosen


@attrs.frozen
class Contest:
    """A task's numbers, or its categories, and the entrants that predict those.

    Attributes:
        pipelines: One for each entrant.
        absent: The labels of the models that cannot take part.
    """

    predicts: str
    task: Task
    entrants: Sequence[Entrant]
    pipelines: Sequence[Pipeline]
    absent: Sequence[str]

    @classmethod
    def of(cls, predicts: str, task: Task, entrants: Sequence[Entrant], context: Context) -> Self:
        tried = [(entrant, entrant.pipeline(predicts, task, context)) for entrant in entrants]
        pipelines = distinct(own for _, own in tried if own)
        able = [next(e for e, own in tried if own and own.choices == p.choices) for p in pipelines]
        absent = [context.registry.choose("model", e.model).label for e, own in tried if not own]
        return cls(predicts, task, able, pipelines, absent)
