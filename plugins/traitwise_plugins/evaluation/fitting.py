"""Every pipeline on one training set, doing only once what they have in common."""

import time
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Ints, offers
from traitwise_methods.imputation.training import case_of
from traitwise_methods.learning import in_unmeasured_species
from traitwise_plugins.evaluation.completers import Completer, inner_groups
from traitwise_plugins.evaluation.features import Encoded
from traitwise_plugins.evaluation.folds import Fold
from traitwise_plugins.evaluation.hiding import Hiding
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.schemes import describe_error
from traitwise_plugins.evaluation.steps import Answer
from traitwise_plugins.evaluation.task import Task

T = TypeVar("T")


@attrs.frozen(eq=False)
class Job(Fold):
    """A training set, with all the rows that any scheme tests on it. See `Scheme`."""

    holds_out: str
    targets: tuple[str, ...]
    only_measured_species: bool
    inspected: bool = False


@attrs.frozen(eq=False)
class Answers:
    """What the pipelines made of one target in one fold.

    Attributes:
        rows: The rows that are scored.
        cases: The kind of gap that each one stands for.
        baseline: The training mean.
        by_pipeline: Each pipeline's answer, or why it failed.
        seconds: The processor time that each would have taken alone.
    """

    rows: Ints
    cases: np.ndarray
    baseline: float
    by_pipeline: list[Answer | str]
    seconds: list[float]


@attrs.frozen(eq=False)
class Fitter:
    """What every job shares; it is sent once to each worker."""

    task: Task
    pipelines: Sequence[Pipeline]
    seed: int
    hiding: Hiding
    encoded: Encoded
    inspect: Callable[[Completer, Ints], Any] | None

    def __call__(self, job: Job) -> tuple[dict[str, Answers], Any]:
        """The answers for each target; and, if the job asks, what ``inspect`` finds."""
        fit, found = _Fit(self, job), None
        answers = {target: fit.answers(target) for target in fit.scored}
        if job.inspected and self.inspect and (answers or not len(job.tested)):
            found = self.inspect(fit.completer(0), job.tested)
        return answers, found


class _Cache:
    """Work shared within a fold. Whoever reuses a result is charged its time."""

    def __init__(self) -> None:
        self._done: dict[Hashable, tuple[Any, float]] = {}
        self.reused_seconds = 0.0

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key in self._done:
            self.reused_seconds += self._done[key][1]
        else:
            start = time.thread_time() + self.reused_seconds
            self._done[key] = make(), time.thread_time() + self.reused_seconds - start
        result: T = self._done[key][0]
        return result


class _Fit:
    """One job under way. An imputer is fitted once for all targets, a regressor once for each."""

    def __init__(self, fitter: Fitter, job: Job) -> None:
        self.fitter, self.job, self.task, self.training = fitter, job, fitter.task, job.training
        self.off_tree, tree = self.task.off_tree[job.tested], self.task.tree
        if job.holds_out == "species" and fitter.hiding.ranks is not None:
            moved, tree = fitter.hiding.moved(job.tested)
            self.off_tree |= moved
        self.supplies: dict[str, Any] = {"tree": tree, "random_state": fitter.seed}
        self.clades = self.task.tree if job.holds_out == "clades" else None
        self.for_all_targets = _Cache()
        #: For each target: which tested rows are scored, and which of those are in new species.
        self.scored: dict[str, tuple[Bools, Bools]] = {}
        for target in job.targets:
            known = self.task.measured[target] & self.training
            unmeasured = in_unmeasured_species(known, self.task.species)[job.tested]
            kept = self.task.measured[target][job.tested] & ~(
                unmeasured & job.only_measured_species
            )
            if known.any() and kept.any():
                self.scored[target] = kept, unmeasured[kept]

    @cached_property
    def training_table(self) -> pd.DataFrame:
        return self.task.data[self.training]

    def answers(self, target: str) -> Answers:
        (kept, unmeasured), cache = self.scored[target], _Cache()
        known = np.flatnonzero(self.task.measured[target] & self.training)
        shown = self.fitter.hiding.shown(target, self.job.tested, self.job.holds_out != "rows")
        found: list[Answer | str] = []
        seconds = []

        def clock() -> float:
            return time.thread_time() + cache.reused_seconds + self.for_all_targets.reused_seconds

        for at, pipeline in enumerate(self.fitter.pipelines):
            start = clock()
            try:
                if pipeline.predictor.role == "regressor":
                    answer = self._regress(pipeline, target, known, shown, cache)
                else:
                    answer = self.completer(at).answer(self._asked(shown, cache), target)
                if offers(self.task.kinds[target], "reconcile"):
                    answer = self._reconciled(answer, at, target, self._asked(shown, cache))
                answer = {name: column[kept] for name, column in answer.items()}
                found.append(
                    answer if _is_whole(answer) else "It left gaps or gave infinite values."
                )
            except Exception as error:
                found.append(describe_error(error))
            seconds.append(clock() - start)
        has_mean = not self.task.kinds[target].states
        baseline = float(self.fitter.encoded.values(target)[known].mean()) if has_mean else np.nan
        return Answers(
            self.job.tested[kept],
            case_of(unmeasured, self.off_tree[kept]),
            baseline,
            found,
            seconds,
        )

    def completer(self, at: int) -> Completer:
        def fitted() -> Completer:
            cases = {
                case for _, cases in self.scored.values() for case in np.unique(cases).tolist()
            }
            completer = self.fitter.pipelines[at].build(
                targets=self.task.targets if self.job.inspected else self.job.targets,
                by_clade=self.clades is not None,
                unmeasured_species=cases.pop() if len(cases) == 1 else None,
                **self.supplies,
            )
            errors = self.task.copies.merged_errors
            known = None if errors is None else errors[self.training]
            return completer.fit(self.training_table, known)

        return self.for_all_targets.once(at, fitted)

    def _asked(self, shown: Bools, cache: _Cache) -> pd.DataFrame:
        return cache.once("asked", lambda: self.task.data.iloc[self.job.tested].where(shown))

    def _reconciled(self, answer: Answer, at: int, target: str, asked: pd.DataFrame) -> Answer:
        """A part of a composition as a real gap is filled: to the total that its row must have.

        ``alone`` keeps the model's own prediction, around which intervals are first drawn.
        """
        kind: Any = self.task.kinds[target]
        if any(self.task.scale(part) != "raw" for part in kind.parts if part in asked):
            return answer
        parts = asked.reindex(columns=kind.parts)
        gaps, others = parts.isna().to_numpy(), [p for p in kind.parts if p in self.job.targets]
        # A regressor has been fitted for this part only, so the other gaps just take up the slack.
        if self.fitter.pipelines[at].predictor.role != "regressor":
            parts[others] = self.completer(at).complete(asked, others).estimates
        parts[target] = answer["predicted"]
        found = kind.reconcile(kind.decode(parts.to_numpy(float)), gaps)
        predicted = found[:, list(kind.parts).index(target)]
        return answer | {"predicted": predicted, "alone": answer["predicted"]}

    def _regress(
        self, pipeline: Pipeline, target: str, known: Ints, shown: Bools, cache: _Cache
    ) -> Answer:
        def without_imputing() -> Any:
            return encoded.matrices(target, self.training, known, self.job.tested, shown, gaps)

        def through_features() -> Any:
            features = pipeline.features(**self.supplies)
            X = features.fit_transform(self.training_table.drop(columns=target))
            measured = self.task.measured[target][self.training]
            return X[measured], features.transform(self._asked(shown, cache))

        def groups() -> Ints:
            if self.clades is not None:
                return inner_groups(self.task.data.iloc[known], self.clades)
            return self.task.species[known] if self.task.has_species else np.arange(len(known))

        regressor, encoded = pipeline.regressor(**self.supplies), self.fitter.encoded
        is_plain = not (pipeline.transforms or regressor.takes_frame)
        gaps = pipeline.imputer is None
        matrices = cache.once(gaps, without_imputing) if is_plain else None
        key = gaps if matrices else pipeline.features_key
        X, new = matrices or cache.once(key, through_features)
        y = encoded.values(target)[known]

        def once(part: Hashable, make: Callable[[], T]) -> T:
            return cache.once((key, part), make)

        return regressor.fit_and_answer(X, y, new, lambda: cache.once("groups", groups), once)


def _is_whole(answer: Answer) -> bool:
    return all(np.isfinite(column).all() for column in answer.values() if column.dtype.kind == "f")
