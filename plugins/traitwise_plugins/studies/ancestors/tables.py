"""The tables of an ancestors study."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from traitwise import Tree, match_clades
from traitwise_methods import markov
from traitwise_methods.markov import AncestralStates
from traitwise_plugins.studies.ancestors.histories import NumericHistory


def make_tables(
    trees: Sequence[Tree], numeric: Sequence[NumericHistory], categorical: Sequence[AncestralStates]
) -> dict[str, pd.DataFrame]:
    """Those tables that have rows. A node is named by two tips whose common ancestor it is."""
    tree = trees[0]
    inner = np.flatnonzero(~tree.is_tip)
    nodes = pd.DataFrame(markov.node_names(tree, inner), inner).astype(str)
    facts = pd.DataFrame({"age": tree.height - tree.depths[inner]}, inner)
    if len(trees) > 1:
        facts["support"] = np.mean([match_clades(tree, t)[inner] >= 0 for t in trees], axis=0)
    parts = {
        "ancestral_values": [(h.trait, nodes.join([h.nodes, facts])) for h in numeric],
        "signal": [(history.trait, _signal(history)) for history in numeric],
        "ancestral_states": [(h.fit.name, nodes.join(_states(h)).join(facts)) for h in categorical],
        "models": [(history.fit.name, _models(history)) for history in categorical],
        "changes": [(history.fit.name, history.changes) for history in categorical],
    }
    return {stem: _stacked(tables) for stem, tables in parts.items() if tables}


def _stacked(tables: Iterable[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    return pd.concat(dict(tables), names=["trait"]).reset_index("trait").reset_index(drop=True)


def _signal(history: NumericHistory) -> pd.DataFrame:
    signal = history.signal
    row = {
        "species": history.ancestors.measured.sum(),
        "scale": "log" if history.is_logged else "raw",
        "lambda": signal.lambda_,
        "lambda_p_value": signal.lambda_p_value,
        "k": signal.k,
        "k_p_value": signal.k_p_value,
    }
    return pd.DataFrame([row])


def _states(history: AncestralStates) -> pd.DataFrame:
    wide = pd.DataFrame(history.probabilities, columns=pd.Index(history.fit.states, name="state"))
    return wide.stack().rename("probability").reset_index("state")


def _models(history: AncestralStates) -> pd.DataFrame:
    table = pd.Series(history.fit.aics, name="aic").rename_axis("model").reset_index()
    return table.assign(chosen=table["model"] == history.fit.model)
