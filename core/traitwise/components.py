"""The records that plugins return from their hooks, and a user's choice among them."""

import functools
import inspect
import pkgutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import attrs

from traitwise.errors import InputError

#: A callable, or ``"package.module:name"`` to import it only when it is used.
Lazy = str | Callable[..., Any]


def load(target: Lazy) -> Any:
    """The callable that a lazy reference stands for."""
    return pkgutil.resolve_name(target) if isinstance(target, str) else target


def offers(method: object, capability: str) -> bool:
    """Whether an instance, or its class, lists a shortcut in its ``capabilities``.

    A capability is named after its method, and described in `traitwise.contracts`. It is declared
    on the class, so it holds under any registered name, for an instance, and inside a stack::

        class Ridge(BaseEstimator):
            capabilities = frozenset({"predict_grid"})
    """
    return capability in getattr(method, "capabilities", ())


def _subset_of(*allowed: str) -> Any:
    return attrs.validators.deep_iterable(attrs.validators.in_(allowed))


@attrs.frozen
class Component:
    """One method in one role.

    Attributes:
        name: What users type, in lower case with hyphens.
        summary: One line for listings.
        factory: Makes the method. Its named parameters are those a spec may set; ``tree``,
            ``targets`` and ``random_state`` are supplied by the study if it has them.
        citation: The source to cite in a report's methods.
        needs: Any of ``"tree"`` and ``"species"``; such an estimator gets a DataFrame indexed by
            species where others get a numeric matrix.
        accepts: Any of ``"missing"`` and ``"categories"``.
        grid: Values to try for each parameter, inside every training fold.
        parts: The parameters that hold other components, with their roles.
        description: What a methods paragraph calls it, such as "a Gaussian process".
    """

    name: str
    summary: str
    factory: Lazy
    citation: str = ""
    needs: Collection[str] = attrs.field(default=(), validator=_subset_of("tree", "species"))
    accepts: Collection[str] = attrs.field(
        default=(), validator=_subset_of("missing", "categories")
    )
    grid: Mapping[str, Sequence[object]] = attrs.field(factory=dict)
    parts: Mapping[str, str] = attrs.field(factory=dict)
    description: str = attrs.field(default="", kw_only=True)

    def parameters(self) -> dict[str, object]:
        """The factory's named parameters and their defaults."""
        return dict(_named_parameters(self.factory))


@functools.lru_cache
def _named_parameters(factory: Lazy) -> dict[str, object]:
    declared = inspect.signature(load(factory)).parameters.values()
    return {p.name: p.default for p in declared if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}


@attrs.frozen(kw_only=True)
class Reader(Component):
    """A file format.

    Attributes:
        produces: The name of the data type that it returns, such as ``"TraitTable"``.
        fallback: Whether it is tried only after the readers of more distinctive formats.
    """

    produces: str
    fallback: bool = False


@attrs.frozen(kw_only=True)
class Study(Component):
    """A command. Its factory is the function ``(options, context) -> Result``.

    Attributes:
        options: The subclass of `Options` behind the command, the Python call and the study file.
        demo: ``(folder, seed) -> options as a dict``, after writing simulated inputs to the folder.
        apply: ``(saved model, options, context) -> Result``, if the study saves a model.
        inputs: ``(saved model) -> list of Input``: what that model asks of one specimen.
        runs_folds: Whether it always does, so that a worker may start while the inputs are read.
    """

    options: Lazy
    demo: Lazy | None = None
    apply: Lazy | None = None
    inputs: Lazy | None = None
    runs_folds: bool = False


@attrs.frozen
class Input:
    """A value that a saved model asks for: a number in its usual range, or one of some choices."""

    name: str
    unit: str = ""
    usual: tuple[float, float] | None = None
    choices: Sequence[str] = ()


@attrs.frozen
class Choice:
    """A component with its parameters checked. It can be sent to a worker and built there."""

    role: str
    component: Component
    label: str
    parameters: Mapping[str, object] = attrs.field(factory=dict)

    def build(self, **supplies: object) -> Any:
        """A fresh instance, given those of the supplies that its factory names."""
        if "tree" in self.component.needs and supplies.get("tree") is None:
            raise InputError(f"The {self.role} {self.label!r} needs a tree; give one with --tree.")
        named = self.component.parameters()
        arguments = {key: value for key, value in supplies.items() if key in named}
        arguments |= {key: _built(value, supplies) for key, value in self.parameters.items()}
        return load(self.component.factory)(**arguments)

    def describe(self) -> str:
        """A phrase for a methods paragraph."""
        if self.component.description:
            return self.component.description + f" ({self.label})" * bool(self.parameters)
        summary = self.component.summary.rstrip(".")
        first = summary.partition(" ")[0]
        summary = summary[:1].lower() + summary[1:] if first.istitle() else summary
        return f"the {self.role.replace('_', ' ')} {self.label}" + f" ({summary})" * bool(summary)

    def components(self) -> Iterator[Component]:
        """This component and those nested in it."""
        yield self.component
        for value in self.parameters.values():
            for part in value if isinstance(value, list) else [value]:
                if isinstance(part, Choice):
                    yield from part.components()


def _built(value: object, supplies: Mapping[str, object]) -> object:
    if isinstance(value, list):
        return [_built(item, supplies) for item in value]
    return value.build(**supplies) if isinstance(value, Choice) else value
