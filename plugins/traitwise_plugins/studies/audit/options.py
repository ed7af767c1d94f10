"""The options of audit."""

from typing import Annotated

import attrs

from traitwise import option
from traitwise_plugins.evaluation.options import ValidationOptions


@attrs.frozen(kw_only=True)
class AuditOptions(ValidationOptions):
    """One stack, scored under the published protocol and with each of its leaks removed."""

    model: Annotated[
        option.ComponentSpec, option.Component("The stack to audit.", "regressor", usual=True)
    ] = "sm2(n_estimators=100)"
    imputer: Annotated[option.ComponentSpec, option.Component("Fills the gaps.", "imputer")] = "knn"
    folds: Annotated[int, option.Integer("Folds of cross-validation.", 2, 100)] = 10
