"""A ready-made estimator from Python, standing in for a registered component."""

import inspect
from typing import Any

from sklearn.base import clone
from sklearn.utils import get_tags

from traitwise.components import Choice, Component


def choose_instance(role: str, instance: Any) -> Choice:
    """Wrap an instance; its capabilities are read from its parameters and scikit-learn tags."""
    given = instance.get_params() if hasattr(instance, "get_params") else {}

    def factory(tree: object = None, random_state: int | None = None) -> Any:
        copy = clone(instance, safe=False)
        supplies = {"tree": tree, "random_state": random_state}
        # Pipelines hold their steps' parameters as step__name.
        unset = {key: key.rpartition("__")[2] for key, value in given.items() if value is None}
        filled = {key: supplies[name] for key, name in unset.items() if name in supplies}
        return copy.set_params(**filled) if filled else copy

    allows_gaps = hasattr(instance, "__sklearn_tags__") and get_tags(instance).input_tags.allow_nan
    component = Component(
        type(instance).__name__,
        (inspect.getdoc(instance) or "").partition("\n")[0],
        factory,
        needs={"species"} if "tree" in given else (),
        accepts={"missing"} if allows_gaps else (),
    )
    has_own_repr = repr(instance) != object.__repr__(instance)
    label = " ".join(repr(instance).split()) if has_own_repr else component.name
    return Choice(role, component, label)
