"""What is to be predicted, and from what."""

import attrs

from traitwise import TraitTable
from traitwise_methods.imputation import Training


@attrs.frozen(eq=False, kw_only=True)
class Task(Training):
    """A training table, beside the ``table`` as it was read."""

    table: TraitTable
