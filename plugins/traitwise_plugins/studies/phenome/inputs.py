"""Reading the characters or the imported histories, and matching them to the tree."""

from pathlib import Path

import attrs
import numpy as np

from traitwise import Characters, Context, Histories, InputError, Tree, listing, match_tree
from traitwise_plugins.readers.characters.histories import join
from traitwise_plugins.studies.phenome.dependencies import Column, recode
from traitwise_plugins.studies.phenome.options import PhenomeOptions

#: Limits on a job: nodes × characters, and that × maps.
_MOST_CELLS, _MOST_DRAWS = 20_000_000, 20_000_000_000


def read_matrix(options: PhenomeOptions, context: Context) -> tuple[Tree, Characters, list[Column]]:
    """The tree of the species scored, the matrix, and its columns in the order of the tips."""
    if options.characters is None or options.tree is None:
        raise InputError("phenome needs CHARACTERS and --tree, or else --histories.")
    characters, tree = context.read(Characters, options.characters), context.tree(options.tree)
    matching = match_tree(characters.species, tree, options.policy, what="the matrix")
    context.note(*matching.findings)
    tree, places = matching.pruned()
    rows = matching.rows[np.argsort(places[matching.rows])]
    _require_time(tree)
    cells = tree.n_nodes * len(characters.names)
    if cells > _MOST_CELLS or cells * options.maps > _MOST_DRAWS:
        raise InputError(
            f"{tree.n_nodes:,} nodes × {len(characters.names):,} characters × {options.maps:,} "
            f"maps is past the limit ({_MOST_CELLS:,} a map, {_MOST_DRAWS:,} in all); lower --maps "
            "or split the matrix."
        )
    species = [characters.species[row] for row in rows]
    characters = attrs.evolve(characters, species=species, cells=characters.cells[rows])
    columns = [_without_unseen_states(column) for column in recode(characters, options.depends)]
    columns = [column for column in columns if set(column.sources) - set(characters.excluded)]
    if not columns:
        raise InputError("The matrix excludes all its characters; remove its EXSET or EXCLUDE.")
    if recoded := [column.name for column in columns if len(column.sources) > 1]:
        context.note(f"Recoded as single characters: {listing(recoded)}.")
    if dashes := int((characters.cells == Characters.INAPPLICABLE).sum()) * (not options.depends):
        context.note(f"{dashes:,} inapplicable cells count as missing; see --depends.")
    return tree, characters, columns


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
