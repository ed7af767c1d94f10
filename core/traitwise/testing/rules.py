"""What a rule is, and the tools that rules share."""

import copy
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise.components import Choice, Component
from traitwise.registry import Registry
from traitwise.testing.samples import sample


class BrokenRuleError(AssertionError):
    """What a rule saw that it should not have."""


def expect(holds: object, otherwise: str) -> None:
    """Break the rule unless something holds."""
    if not holds:
        raise BrokenRuleError(otherwise)


@attrs.frozen
class Subject:
    """The component under test."""

    choice: Choice
    registry: Registry

    @property
    def component(self) -> Component:
        return self.choice.component

    def build(self, **supplies: object) -> Any:
        """A fresh instance, supplied as a study would supply it."""
        return self.choice.build(**{"tree": sample().tree, "random_state": 0} | supplies)

    def given(self, frame: pd.DataFrame) -> Any:
        """A table in the form that the component has asked for."""
        takes_frame = "categories" in self.component.accepts or any(
            part.needs for part in self.choice.components()
        )
        return frame.copy() if takes_frame else frame.to_numpy(float, copy=True)


@attrs.frozen
class Verdict:
    """How a component fared under one rule.

    Attributes:
        rule: The rule's name.
        problem: What went wrong; "" if nothing did.
        cure: How such a fault is mended.
    """

    rule: str
    problem: str = ""
    cure: str = ""

    @property
    def passed(self) -> bool:
        return not self.problem

    def __str__(self) -> str:
        if self.passed:
            return f"ok      {self.rule}"
        return f"BROKEN  {self.rule}: {self.problem}\n        To mend it: {self.cure}"


@attrs.frozen
class Rule:
    """One clause of a contract. If an essential one breaks, the later ones are not tried.

    A rule with a ``capability`` is tried only on the components that declare it.
    """

    name: str
    cure: str
    test: Callable[[Subject], object]
    essential: bool = False
    applies: Callable[[Subject], object] = lambda subject: True
    capability: str | None = None

    def judge(self, subject: Subject) -> Verdict:
        try:
            self.test(subject)
        except BrokenRuleError as broken:
            return Verdict(self.name, f"{broken}.", self.cure)
        except Exception as error:
            return Verdict(self.name, _describe(error), self.cure)
        return Verdict(self.name)


def rule(name: str, cure: str, **settings: Any) -> Callable[[Callable[[Subject], object]], Rule]:
    """Make a function of the subject a rule."""
    return lambda test: Rule(name, cure, test, **settings)


def repeatable(run: Callable[[Subject], object]) -> Rule:
    """The rule that what a function gets from fresh instances is always the same."""
    return Rule(
        "determinism",
        "take a random_state parameter and draw every random number from "
        "np.random.default_rng(random_state); keep no state between instances.",
        lambda s: expect(same(run(s), run(s)), "two runs with one seed gave different results"),
    )


def harmless(calls: Callable[[Subject], list[tuple[Callable[..., Any], tuple[Any, ...]]]]) -> Rule:
    """The rule that some calls, each a method and its arguments, leave those arguments alone."""

    def test(subject: Subject) -> None:
        for method, arguments in calls(subject):
            before = copy.deepcopy(arguments)
            method(*arguments)
            expect(same(before, arguments), f"{method.__name__} changed what it was given")

    cure = "copy an input before writing to it, as in X = X.copy(); other folds use it too."
    return Rule("inputs unchanged", cure, test)


def same(first: Any, second: Any) -> bool:
    """Whether two results are exactly equal, with gaps in the same places."""
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, pd.DataFrame | pd.Series):
        return bool(first.equals(second))
    is_float = np.asarray(first).dtype.kind == "f"
    return np.array_equal(first, second, equal_nan=is_float)


def close(first: Any, second: Any) -> bool:
    """Whether two numeric results agree up to rounding."""
    return np.shape(first) == np.shape(second) and np.allclose(
        first, second, rtol=1e-5, atol=1e-6, equal_nan=True
    )


def expect_finite(values: Any, shape: tuple[int, ...], what: str) -> None:
    """Break the rule unless some values are finite numbers of a shape."""
    expect(np.shape(values) == shape, f"{what} has shape {np.shape(values)}, not {shape}")
    expect(np.isfinite(np.asarray(values, dtype=float)).all(), f"{what} holds NaN or infinity")


def _describe(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    core = Path(__file__).parents[1]
    own = [frame for frame in frames if not Path(frame.filename).is_relative_to(core)]
    place = f" (in {Path(own[0].filename).name}, line {own[0].lineno})" if own else ""
    first_line = str(error).strip().partition("\n")[0].rstrip(".")
    return f"it raised {type(error).__name__}: {first_line}{place}."
