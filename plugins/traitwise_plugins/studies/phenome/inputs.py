"""Reading the characters or the imported histories, and matching them to the trees."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import attrs
import numpy as np

from traitwise import Characters, Context, Histories, InputError, Tree, listing, match_tree
from traitwise.contracts import Kept
from traitwise_methods.markov.ascertainment import COPIES, copies_seen, how_kept
from traitwise_plugins.readers.characters.histories import join
from traitwise_plugins.studies.phenome.dependencies import Column, recode
from traitwise_plugins.studies.phenome.options import PhenomeOptions

#: Limits on a job: nodes × characters, and that × maps.
_MOST_CELLS, _MOST_DRAWS = 20_000_000, 20_000_000_000


@attrs.frozen(eq=False)
class Matrix:
    """The characters on the tree of the species scored.

    Attributes:
        whole_tree: That tree with the tips that are not scored.
        other_trees: The rest of a sample, with the same tips as ``tree``.
        columns: The characters as they are modelled, in the order of the tips.
        kept: Which characters the matrix holds.
    """

    tree: Tree
    whole_tree: Tree
    other_trees: Sequence[Tree]
    characters: Characters
    columns: Sequence[Column]
    kept: Kept


def read_matrix(options: PhenomeOptions, context: Context) -> Matrix:
    """Read, match and recode."""
    if options.characters is None or options.tree is None:
        raise InputError("phenome needs CHARACTERS and --tree, or else --histories.")
    whole = context.read(Characters, options.characters)
    reference, *others = context.trees(options.tree).spaced(options.most_trees)
    matching = match_tree(whole.species, reference, options.policy, what="the matrix")
    context.note(*matching.findings)
    tree, places = matching.pruned()
    rows = matching.rows[np.argsort(places[matching.rows])]
    _require_time(tree)
    cells = tree.n_nodes * len(whole.names)
    if cells > _MOST_CELLS or cells * options.maps > _MOST_DRAWS:
        raise InputError(
            f"{tree.n_nodes:,} nodes × {len(whole.names):,} characters × {options.maps:,} "
            f"maps is past the limit ({_MOST_CELLS:,} a map, {_MOST_DRAWS:,} in all); lower --maps "
            "or split the matrix."
        )
    species = [whole.species[row] for row in rows]
    characters = attrs.evolve(whole, species=species, cells=whole.cells[rows])
    columns = [_without_unseen_states(column) for column in recode(characters, options.depends)]
    columns = [column for column in columns if set(column.sources) - set(characters.excluded)]
    if not columns:
        raise InputError("The matrix excludes all its characters; remove its EXSET or EXCLUDE.")
    if recoded := [column.name for column in columns if len(column.sources) > 1]:
        context.note(f"Recoded as single characters: {listing(recoded)}.")
    if dashes := int((characters.cells == Characters.INAPPLICABLE).sum()) * (not options.depends):
        context.note(f"{dashes:,} inapplicable cells count as missing; see --depends.")
    others = _with_tips_of(tree, others, options, context)
    kept = _kept(options, context, whole, columns)
    return Matrix(tree, matching.tree, others, characters, columns, kept)


def _with_tips_of(
    reference: Tree, others: Sequence[Tree], options: PhenomeOptions, context: Context
) -> list[Tree]:
    pruned = [
        match_tree(
            reference.tip_names, tree, "place" if options.place_unmatched else "drop"
        ).pruned()[0]
        for tree in others
        if tree.locate(reference.tip_names).max() >= 0
    ]
    complete = [tree for tree in pruned if tree.n_tips == reference.n_tips]
    for tree in complete:
        _require_time(tree)
    if lacking := len(others) - len(complete):
        context.note(f"Left out, as they lack some of the species: {lacking:,} of the trees.")
    return complete


def _kept(
    options: PhenomeOptions, context: Context, whole: Characters, columns: Sequence[Column]
) -> Kept:
    """The matrix is judged as it was made, before any species was dropped."""
    used = (at for at, name in enumerate(whole.names) if name not in whole.excluded)
    found = how_kept(whole.allowed(at) for at in used if whole.states[at])
    declared = cast(Kept, whole.coding or "all")
    kept = cast(Kept, options.kept) or max(found, declared, key=COPIES.__getitem__)
    strays = [column.name for column in columns if copies_seen(column.allowed) < COPIES[kept]]
    if len(strays) == len(columns):
        if options.kept:
            raise InputError(f"No character is {kept}; leave out --kept.", option="kept")
        return "all"
    if kept != "all" and not options.kept:
        context.note(f"The matrix is taken to hold only {kept} characters; --kept overrules that.")
    if strays:
        context.note(
            f"Not {kept} among the species analysed, so mapped but no evidence of the rate "
            f"({len(strays):,}): {listing(strays, 5)}."
        )
    return kept


def read_histories(options: PhenomeOptions, context: Context) -> Histories:
    """The imported maps, on the tree that they were drawn on."""
    if options.characters is not None or options.tree is not None or options.depends:
        raise InputError("Maps hold their own tree; give --histories without a matrix or --tree.")
    sources = []
    for source in options.histories:
        is_folder = isinstance(source, Path) and source.is_dir()
        sources += sorted(source.glob("[!.]*")) if is_folder else [source]
    if not sources:
        raise InputError(f"{options.histories[0]} is empty; give a folder of maps.")
    histories = join([context.read(Histories, source) for source in sources])
    if len(set(histories.names)) < len(histories.names):
        raise InputError("Two files of maps have one name; name each after its character.")
    _require_time(histories.tree)
    context.note(*histories.findings)
    context.note("Imported maps are used as they are: if drawn at one rate, they flatten shifts.")
    return histories


def _require_time(tree: Tree) -> None:
    if tree.n_tips < 2 or not 1e-30 < tree.height < 1e30:
        raise InputError(
            "Rates need two species or more, on a tree with branch lengths above zero."
        )


def _without_unseen_states(column: Column) -> Column:
    """Species that were left out, or recoding, can leave states that no tip has."""
    informative = column.allowed[~column.allowed.all(axis=1)]
    seen = np.asarray(informative.any(axis=0) | (not len(informative)))
    states = tuple(state for state, kept in zip(column.states, seen, strict=True) if kept)
    return attrs.evolve(column, states=states, allowed=column.allowed[:, seen])
