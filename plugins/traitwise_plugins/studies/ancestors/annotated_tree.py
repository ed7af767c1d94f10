"""The tree with its reconstructions, as the NEXUS that BEAST writes and FigTree and ggtree read."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from traitwise import Tree
from traitwise_methods.markov import AncestralStates
from traitwise_plugins.studies.ancestors.histories import NumericHistory


def write_annotated(
    tree: Tree,
    numeric: Sequence[NumericHistory],
    categorical: Sequence[AncestralStates],
    path: Path,
) -> None:
    """Write each node's values in a comment, such as ``[&mass=3.1,mass_95={2.2,4.4}]``."""
    traits = [history.trait for history in numeric] + [history.fit.name for history in categorical]
    keys = iter(_distinct(map(_word, traits)))
    columns = [_numbers(next(keys), history) for history in numeric]
    columns += [_states(next(keys), history) for history in categorical]
    root, *comments = (f"[&{','.join(fields)}]" for fields in zip(*columns, strict=True))
    branches = map("{}:{!r}".format, comments, tree.lengths[1:].tolist())
    numbered = Tree(tree.parents, tree.lengths, [str(tip + 1) for tip in range(tree.n_tips)])
    newick = numbered.newick(["", *branches]).replace(":[&", "[&").removesuffix(";") + root
    names = [name if _word(name) == name else _quoted(name) for name in tree.tip_names]
    lines = [
        "#NEXUS",
        *("Begin taxa;", f"\tDimensions ntax={tree.n_tips};", "\tTaxlabels"),
        *(f"\t\t{name}" for name in names),
        *("\t\t;", "End;", "Begin trees;", "\tTranslate"),
        ",\n".join(f"\t\t{number} {name}" for number, name in enumerate(names, 1)),
        *("\t\t;", f"tree ancestors = [&R] {newick};", "End;\n"),
    ]
    path.write_text("\n".join(lines), encoding="utf-8")


def _numbers(key: str, history: NumericHistory) -> list[str]:
    rows = history.nodes.to_numpy().tolist()
    return [f"{key}={value:.6g},{key}_95={{{low:.6g},{high:.6g}}}" for value, low, high in rows]


def _states(key: str, history: AncestralStates) -> list[str]:
    states = [f'"{state}"' for state in _distinct(map(_word, history.fit.states))]
    return [
        f"{key}={states[row.argmax()]},{key}.prob={row.max():.4f},"
        f"{key}.set={{{','.join(states)}}},{key}.set.prob={{{','.join(f'{p:.4f}' for p in row)}}}"
        for row in history.probabilities
    ]


def _word(text: str) -> str:
    """Text without the signs that would end a comment or one of its fields."""
    return re.sub(r"\W+", "_", text).strip("_") or "_"


def _distinct(words: Iterable[str]) -> list[str]:
    found: list[str] = []
    for word in words:
        found.append(f"{word}_{len(found) + 1}" if word in found else word)
    return found


def _quoted(name: str) -> str:
    return "'" + name.replace("'", "''") + "'"
