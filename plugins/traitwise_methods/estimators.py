"""scikit-learn's conventions without its import, which takes longer than a small study does."""

import inspect
from typing import Any, Self


class Estimator:
    """Can be cloned, tuned and put in a pipeline, if it keeps each parameter under its own name."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}.")
        vars(self).update(parameters)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags, TransformerTags

        if hasattr(self, "predict_proba"):
            return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
        return Tags(None, TargetTags(required=False), TransformerTags())
