"""Studies as Python functions: ``traitwise.predict(...)`` and the like."""

import inspect
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec

from traitwise.components import load
from traitwise.errors import InputError
from traitwise.options import declared
from traitwise.registry import Registry

if TYPE_CHECKING:
    from traitwise.result import Result
    from traitwise_plugins.studies.ancestors.options import AncestorsOptions
    from traitwise_plugins.studies.apply.options import ApplyOptions
    from traitwise_plugins.studies.assign.options import AssignOptions
    from traitwise_plugins.studies.audit.options import AuditOptions
    from traitwise_plugins.studies.benchmark.options import BenchmarkOptions
    from traitwise_plugins.studies.compare.options import CompareOptions
    from traitwise_plugins.studies.integrate.options import IntegrateOptions
    from traitwise_plugins.studies.phenome.options import PhenomeOptions
    from traitwise_plugins.studies.predict.options import PredictOptions
    from traitwise_plugins.studies.regress.options import RegressOptions
    from traitwise_plugins.studies.shape.options import ShapeOptions

    P = ParamSpec("P")

    def _taking(options: Callable[P, object]) -> Callable[P, Result]: ...

    # For editors and type checkers only: at run time these come from the registry.
    apply = _taking(ApplyOptions)
    assign = _taking(AssignOptions)
    audit = _taking(AuditOptions)
    compare = _taking(CompareOptions)
    integrate = _taking(IntegrateOptions)
    phenome = _taking(PhenomeOptions)
    ancestors = _taking(AncestorsOptions)
    benchmark = _taking(BenchmarkOptions)
    regress = _taking(RegressOptions)
    predict = _taking(PredictOptions)
    shape = _taking(ShapeOptions)


def __getattr__(name: str) -> Callable[..., "Result"]:
    studies = [] if name.startswith("_") else Registry.installed().entries("study")
    for entry in studies:
        if entry.component.name.replace("-", "_") == name:
            return _as_function(entry.component)
    raise AttributeError(f"module 'traitwise' has no attribute {name!r}")


def _as_function(study: Any) -> Callable[..., "Result"]:
    options_class = load(study.options)
    signature = inspect.signature(options_class)

    def call(*arguments: Any, registry: Registry | None = None, **given: Any) -> "Result":
        from traitwise.study import run_study

        positional = signature.bind_partial(*arguments).arguments
        if twice := positional.keys() & given.keys():
            raise InputError(f"{twice.pop()!r} was given twice; give it once.")
        return run_study(study.name, positional | given, registry)

    described = "\n".join(f"{field.name}: {field.kind.help}" for field in declared(options_class))
    call.__name__ = call.__qualname__ = study.name
    call.__doc__ = f"{study.summary}\n\nArgs:\n{textwrap.indent(described, '    ')}"
    call.__signature__ = signature  # type: ignore[attr-defined]
    return call
