"""scikit-learn's estimator protocol without its import, which takes longer than a small study."""

import inspect
from typing import Any, Self


class Estimator:
    """A base for components that `sklearn.clone`, pipelines and searches can handle.

    Store each argument of ``__init__`` unchanged, under its own name.

    Examples:
        >>> class Shrunk(Estimator):
        ...     def __init__(self, strength=1.0):
        ...         self.strength = strength
        >>> Shrunk().set_params(strength=2)
        Shrunk(strength=2)
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of ``__init__``, by name."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **parameters: object) -> Self:
        """Replace some of those arguments."""
        if unknown := parameters.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}.")
        vars(self).update(parameters)
        return self

    def __repr__(self) -> str:
        arguments = (f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({', '.join(arguments)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags, TransformerTags

        tags = Tags(estimator_type=None, target_tags=TargetTags(required=False))
        if hasattr(self, "predict_proba"):
            tags = Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
        elif hasattr(self, "transform"):
            tags.transformer_tags = TransformerTags()
        return tags
