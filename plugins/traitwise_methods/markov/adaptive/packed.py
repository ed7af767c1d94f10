"""All characters' forms as arrays, so that one compiled call handles every character."""

from typing import NamedTuple

from traitwise import Bools, Floats, Ints


class Processes(NamedTuple):
    """Each form's uniformised process, padded to the most states.

    Attributes:
        paces: Its jumps per expected change.
        jumps: Where a jump leads from each state.
        leaving: The greatest chance that a jump is a change.
        priors: The root's probabilities.
        observed: The state that each of its states is seen as.
        copies: How often two states must each be seen for it to be kept; 0 if it always is.
        sizes: Its number of states, of which ``n_shown`` can be told apart.
        forgets: Whether a jump leads to the same probabilities from every state.
        symmetric: Whether all its states are alike.
    """

    paces: Floats
    jumps: Floats
    leaving: Floats
    priors: Floats
    observed: Ints
    copies: Ints
    sizes: Ints
    n_shown: Ints
    forgets: Ints
    symmetric: Bools


class Subtrees(NamedTuple):
    """Each form's own tree, of the root and the nodes that its tips say something about.

    Attributes:
        offsets: Where each form's nodes start in the other arrays.
        nodes: Those nodes in the whole tree.
        parents: Their parents, counted from the form's first node.
        allowed: The states that each may have, a bit for each.
        scored: Whether each is a tip with exactly one state.
    """

    offsets: Ints
    nodes: Ints
    parents: Ints
    allowed: Ints
    scored: Bools


class Tallies(NamedTuple):
    """Changes whose likelihood is Poisson, with a mean of exposure times speed times length.

    Attributes:
        by_character: Each character's changes.
        by_node: Each branch's changes.
        exposures: Characters by nodes.
        visible: Each character's visible changes per unit of length at a speed of 1, given the
            states that it spent its time in.
    """

    by_character: Floats
    by_node: Floats
    exposures: Floats
    visible: Floats
