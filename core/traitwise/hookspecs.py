"""What can be extended: one hook per role.

A plugin is a module, named in the ``traitwise`` entry-point group or given with ``--plugin``, that
implements any of these hooks::

    @traitwise.hookimpl
    def traitwise_regressors():
        return [traitwise.Component("lasso", "The lasso.", "sklearn.linear_model:LassoCV")]

Every command calls the hooks, so import nothing heavy beside them: name factories by string. What
a factory must return is the role's protocol in `traitwise.contracts`.
"""

from collections.abc import Iterable
from typing import Protocol

import pluggy

from traitwise.components import Component, Reader, Study

hookspec = pluggy.HookspecMarker("traitwise")
hookimpl = pluggy.HookimplMarker("traitwise")


class Hooks(Protocol):
    """The hooks, in the order in which their roles are listed."""

    @hookspec
    def traitwise_imputers(self) -> Iterable[Component]:
        """Transformers that complete a table; chosen with ``--imputer`` or ``--model``."""

    @hookspec
    def traitwise_regressors(self) -> Iterable[Component]:
        """scikit-learn regressors; chosen with ``--model``."""

    @hookspec
    def traitwise_meta_regressors(self) -> Iterable[Component]:
        """Regressors over a stack's base predictions; chosen with ``stack(meta=...)``."""

    @hookspec
    def traitwise_splitters(self) -> Iterable[Component]:
        """scikit-learn splitters that get the species as groups; chosen with ``--splitter``."""

    @hookspec
    def traitwise_kinds(self) -> Iterable[Component]:
        """Kinds of trait, such as a count; detected, or chosen with ``--kinds``."""

    @hookspec
    def traitwise_integration_statistics(self) -> Iterable[Component]:
        """Measures of covariation between blocks of traits; chosen with ``--statistic``."""

    @hookspec
    def traitwise_classifiers(self) -> Iterable[Component]:
        """scikit-learn classifiers with probabilities; chosen with ``--classifier``."""

    @hookspec
    def traitwise_transformers(self) -> Iterable[Component]:
        """scikit-learn transformers of predictors or landmarks; chosen with ``--transform``."""

    @hookspec
    def traitwise_evolution_models(self) -> Iterable[Component]:
        """Models that rescale a tree's branches to fit the data; chosen with ``--evolution``."""

    @hookspec
    def traitwise_character_models(self) -> Iterable[Component]:
        """Models of a discrete character's changes along a tree."""

    @hookspec
    def traitwise_rate_estimators(self) -> Iterable[Component]:
        """Estimators of the rate of change along branches; chosen with ``--estimator``."""

    @hookspec
    def traitwise_embeddings(self) -> Iterable[Component]:
        """Maps from character states to the coordinates of a morphospace."""

    @hookspec
    def traitwise_readers(self) -> Iterable[Reader]:
        """File formats; chosen by a file's content, or with ``--reader``."""

    @hookspec
    def traitwise_studies(self) -> Iterable[Study]:
        """Commands: an options class and a function to a result."""

    @hookspec
    def traitwise_suites(self) -> Iterable[Component]:
        """Tasks for ``benchmark``; the factory returns a TOML file's path, or its content."""

    @hookspec
    def traitwise_commands(self) -> Iterable[Component]:
        """Commands that are not studies: a function from the arguments to an exit status."""

    @hookspec
    def traitwise_clusters(self) -> Iterable[Component]:
        """Ways to run folds on other machines; chosen by what ``--scheduler`` is given."""

    @hookspec
    def traitwise_presets(self) -> Iterable[Component]:
        """Named sets of options, whose factory returns a TOML file's path; ``--preset``."""


#: Each role and the name of its hook.
ROLES = {
    hook.removeprefix("traitwise_").replace("studies", "study").removesuffix("s"): hook
    for hook in vars(Hooks)
    if hook.startswith("traitwise_")
}
