"""Holding a component to its role's contract."""

import warnings
from collections.abc import Iterator
from contextlib import suppress

import attrs

from traitwise.components import Choice, load, offers
from traitwise.hookspecs import ROLES
from traitwise.names import find_name
from traitwise.registry import Registry
from traitwise.running.threads import one_thread
from traitwise.testing import (
    commands,
    estimators,
    evolution,
    kinds,
    morphometrics,
    phenome,
    splitters,
)
from traitwise.testing.general import GENERAL
from traitwise.testing.rules import Rule, Subject, Verdict, expect


def _known_capabilities(rules: list[Rule]) -> Rule:
    known = sorted({rule.capability for rule in rules if rule.capability})

    def test(subject: Subject) -> None:
        for name in subject.build().capabilities:
            expect(name in known, f"{name!r} is not a capability of this role")

    cure = f"list in capabilities only those of the role: {', '.join(known) or 'it has none'}."
    return Rule("capabilities", cure, test, applies=lambda s: hasattr(s.build(), "capabilities"))


_METHODS = estimators.RULES | kinds.RULES | splitters.RULES | morphometrics.RULES | phenome.RULES
_METHODS |= evolution.RULES
RULES: dict[str, list[Rule]] = {
    role: [*GENERAL, _known_capabilities(rules), *rules] for role, rules in _METHODS.items()
} | commands.RULES


def check(role: str, component: object, registry: Registry | None = None) -> list[Verdict]:
    """The verdict under each rule that applies to a component.

    Args:
        role: Such as ``"regressor"``.
        component: Its name, a spec such as ``"ridge(alpha=2)"``, or an instance.
        registry: Where to look it up; among the installed plugins if not given.
    """
    registry = registry or Registry.installed()
    role = find_name(role.replace("-", "_"), ROLES, "role")
    subject = Subject(_with_examples(registry.choose(role, component)), registry)
    with one_thread(), warnings.catch_warnings(action="ignore"):
        return list(_verdicts(subject, RULES[role]))


def assert_contract(role: str, component: object, registry: Registry | None = None) -> None:
    """`check`, for a test: an AssertionError says which rules broke and how to mend them."""
    __tracebackhide__ = True
    if broken := [verdict for verdict in check(role, component, registry) if not verdict.passed]:
        raise AssertionError("\n".join([f"The {role} {component}:", *map(str, broken)]))


def _with_examples(choice: Choice) -> Choice:
    """Add the ``example_parameters`` of a class that cannot work with its defaults alone."""
    with suppress(Exception):  # The first rule says why a factory cannot be loaded.
        examples = load(choice.component.factory).example_parameters
        return attrs.evolve(choice, parameters={**examples, **choice.parameters})
    return choice


def _verdicts(subject: Subject, rules: list[Rule]) -> Iterator[Verdict]:
    for rule in rules:
        declared = rule.capability is None or offers(subject.build(), rule.capability)
        if declared and rule.applies(subject):
            yield (verdict := rule.judge(subject))
            if rule.essential and not verdict.passed:
                return
