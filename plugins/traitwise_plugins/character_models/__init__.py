"""Markov models of one discrete character."""

from traitwise import Component, hookimpl

_LEWIS = (
    "Lewis PO (2001). A likelihood approach to estimating phylogeny from discrete morphological "
    "character data. Systematic Biology 50:913–925."
)
_PAGEL = (
    "Pagel M (1994). Detecting correlated evolution on phylogenies: a general method for the "
    "comparative analysis of discrete characters. Proceedings of the Royal Society B 255:37–45."
)


@hookimpl
def traitwise_character_models() -> list[Component]:
    mk = "traitwise_methods.markov"
    return [
        Component("er", "One rate for all changes.", f"{mk}:EqualRates", _LEWIS),
        Component("sym", "One rate for each pair of states.", f"{mk}:Symmetric", _PAGEL),
        Component("ard", "One rate for each direction of change.", f"{mk}:AllDifferent", _PAGEL),
        Component("ordered", "One rate, between adjacent states only.", f"{mk}:Ordered", _LEWIS),
        Component(
            "irreversible", "One rate, to the next state only.", f"{mk}:Irreversible", _LEWIS
        ),
        Component(
            "hidden",
            "Unseen classes of lineages, each with its own rates.",
            f"{mk}:HiddenRates",
            "Beaulieu JM, O'Meara BC, Donoghue MJ (2013). Identifying hidden rate changes in the "
            "evolution of a binary morphological character: the evolution of plant habit in "
            "campanulid angiosperms. Systematic Biology 62:725–737.",
        ),
    ]
