"""Bounds on parameters, which may come from anyone's study file."""

from collections.abc import Mapping
from numbers import Integral, Real

from traitwise import InputError

#: The type, least and greatest value of each parameter, wherever it appears.
_LIMITS: dict[str, tuple[type, float, float]] = {
    "C": (Real, 1e-6, 1e6),
    "alpha": (Real, 0, 1e12),
    "damping": (Real, 0, 1e6),
    "epsilon": (Real, 0, 10),
    "gamma": (Real, 1e-9, 1e6),
    "k": (Integral, 1, 10_000),
    "k_within": (Integral, 0, 10_000),
    "l1_ratio": (Real, 0, 1),
    "learning_rate": (Real, 1e-6, 1),
    "max_depth": (Integral, 1, 16),
    "max_iter": (Integral, 1, 100),
    "min_child_weight": (Real, 0, 1e6),
    "min_samples_leaf": (Integral, 1, 1_000_000),
    "min_samples_split": (Integral, 2, 1_000_000),
    "n_components": (Integral, 1, 200),
    "n_estimators": (Integral, 1, 10_000),
    "num_leaves": (Integral, 2, 4096),
    "subsample": (Real, 0.01, 1),
}


def check_limits(parameters: Mapping[str, object]) -> None:
    """Refuse any of these parameters that has bounds and lies outside them."""
    for name in parameters.keys() & _LIMITS.keys():
        value, (kind, least, most) = parameters[name], _LIMITS[name]
        if not (isinstance(value, kind) and least <= value <= most):  # type: ignore[operator]
            number = "a whole number" if kind is Integral else "a number"
            raise InputError(
                f"The parameter {name} must be {number} from {least:g} to {most:g}, not {value!r}."
            )
