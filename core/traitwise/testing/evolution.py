"""The rules of evolution models."""

from typing import Any

import numpy as np

from traitwise import contracts
from traitwise.data.arrays import Floats
from traitwise.data.tree import Tree
from traitwise.testing.general import protocol
from traitwise.testing.rules import (
    Subject,
    close,
    expect,
    expect_finite,
    harmless,
    repeatable,
    rule,
)
from traitwise.testing.samples import sample


def _tip_values() -> tuple[Tree, Floats]:
    data = sample()
    means = data.traits.groupby(level=0).mean().loc[list(data.tree.tip_names)]
    return data.tree, means.to_numpy(copy=True)[:, :4]


def _rescaled(subject: Subject, columns: slice = slice(None)) -> Any:
    tree, values = _tip_values()
    return subject.build().rescale(tree, values[:, columns])[0].lengths


@rule(
    "shapes",
    "return tree.with_lengths(...) and a dict of the fitted parameters.",
    essential=True,
)
def model_shapes(subject: Subject) -> None:
    tree, values = _tip_values()
    rescaled, parameters = subject.build().rescale(tree, values)
    is_same = rescaled.tip_names == tree.tip_names and close(rescaled.parents, tree.parents)
    expect(is_same, "the topology or the order of the tips changed")
    expect_finite(list(parameters.values()), (len(parameters),), "the parameters")


@rule("trait order", "use every trait alike, whatever its position.")
def model_trait_order(subject: Subject) -> None:
    usual, reordered = _rescaled(subject), _rescaled(subject, slice(None, None, -1))
    expect(np.allclose(usual, reordered, rtol=1e-2), "reordering the traits changed the lengths")


@rule(
    "greatest likelihood",
    "return the Rescaling, with a length for each node, that the likelihood given scores highest.",
    capability="maximise_likelihood",
)
def greatest_likelihood(subject: Subject) -> None:
    tree, values = _tip_values()
    wanted, tried = subject.build().rescale(tree, values)[0].lengths, []

    def nearness(model: contracts.Rescaling) -> float:
        tried.append(-float(np.square(model.lengths - wanted).sum() / np.square(wanted).sum()))
        return tried[-1]

    found = subject.build().maximise_likelihood(tree, nearness)
    expect_finite(found.lengths, (tree.n_nodes,), "the lengths")
    expect(nearness(found) > max(tried) - 0.01, "it passed over a better value that it had tried")


RULES = {
    "evolution_model": [
        *(protocol(contracts.EvolutionModel), model_shapes, repeatable(_rescaled)),
        *(harmless(lambda subject: [(subject.build().rescale, _tip_values())]), model_trait_order),
        greatest_likelihood,
    ],
}
