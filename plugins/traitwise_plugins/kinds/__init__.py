"""Kinds of trait: what values each can take."""

from traitwise import Component, hookimpl

_KINDS = {
    "continuous": ("numbers:Continuous", "Any number."),
    "positive": ("numbers:Positive", "A size or an amount, which is never negative."),
    "count": ("numbers:Count", "A whole number from 0 up."),
    "rating": ("numbers:Rating", "One of a few numbers, such as a score from 1 to 9."),
    "proportion": ("shares:Proportion", "A share, from 0 to 1 or from 0 to 100."),
    "composition": ("shares:Composition", "One of several columns that sum to a constant."),
    "presence": ("numbers:Presence", "A mark or a blank, where a blank is not a gap."),
    "binary": ("states:Binary", "One of two states, such as 0 and 1."),
    "ordinal": ("states:Ordinal", "One of some ordered states, such as low, medium and high."),
    "nominal": ("states:Nominal", "One of some states in no order."),
}


@hookimpl
def traitwise_kinds() -> list[Component]:
    return [Component(name, about, f"{__name__}.{at}") for name, (at, about) in _KINDS.items()]
