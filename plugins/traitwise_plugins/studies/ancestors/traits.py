"""Which columns are reconstructed."""

from collections.abc import Sequence

from traitwise import Context, InputError, Kinds, listing, taxonomy_of
from traitwise_methods.comparative import Roster, Variable
from traitwise_plugins.readers.tables.uncertainty import about_the_sample
from traitwise_plugins.studies.ancestors.options import AncestorsOptions

_LEAST_SPECIES, _MOST_STATES = 4, 12


def choose_traits(context: Context, roster: Roster, asked: Sequence[str]) -> list[str]:
    """The traits that were asked for, or else all that suit, with a finding for the rest."""
    table = roster.table
    names = list(dict.fromkeys(map(table.column, asked)))
    for name in names:
        if fault := _impossible(roster, name):
            raise InputError(f"{name} {fault}; take it out of --traits.", option="traits")
    if names:
        return names
    skipped, numbers = [], {name: table.frame[name].to_numpy(float) for name in table.numeric}
    of_sample = dict.fromkeys(about_the_sample(numbers), "looks like a sample size or an error")
    for name in table.numeric + table.categorical:
        if fault := of_sample.get(name) or _unmeant(roster, name) or _impossible(roster, name):
            skipped.append(f"{name} ({fault})")
        else:
            names.append(name)
    if not names:
        raise InputError(f"No column can be reconstructed: {listing(skipped) or 'there are none'}.")
    if skipped:
        context.note(f"Not reconstructed: {listing(skipped, 20)}.")
    return names


def sort_traits(
    context: Context, roster: Roster, traits: Sequence[str], options: AncestorsOptions
) -> tuple[list[Variable], list[str]]:
    """The numeric traits, sizes as logarithms; and the categories, those coded as numbers too."""
    table = roster.table
    log, raw = (set(map(table.column, names)) for names in (options.log, options.raw))
    if both := log & raw:
        raise InputError(f"{min(both)} is in both --log and --raw; choose one.", option="log")
    numbers = [trait for trait in traits if table.frame[trait].dtype.kind in "fiu"]
    kinds = Kinds.find(context.registry, table, [t for t in numbers if t not in log | raw])
    log |= {trait for trait in kinds.logged() if table.frame[trait].min() > 0}
    numbers = [trait for trait in numbers if trait not in kinds or not kinds[trait].states]
    variables = [Variable(trait, "log" if trait in log else "") for trait in numbers]
    return variables, [trait for trait in traits if trait not in numbers]


def _impossible(roster: Roster, name: str) -> str:
    cells = roster.cells(name)
    species = set(roster.species[roster.individuals][cells.notna()].tolist())
    if len(species) < _LEAST_SPECIES:
        return f"is known for fewer than {_LEAST_SPECIES} species"
    if cells.nunique() < 2:
        return "does not vary"
    if cells.dtype.kind not in "fiu" and cells.nunique() > _MOST_STATES:
        return f"has more than {_MOST_STATES} states"
    return ""


def _unmeant(roster: Roster, name: str) -> str:
    """Why a column is hardly a trait of species, though a user may still ask for it."""
    if name == roster.individual_column:
        return "names individuals"
    if name in roster.table.faults:
        return "has cells that cannot be read"
    if name in roster.table.numeric:
        return ""
    if taxonomy_of(roster.table.frame[[name]], roster.table.species or ()):
        return "is a taxon"
    states = (
        roster.cells(name).groupby(roster.species[roster.individuals]).agg(["nunique", "count"])
    )
    is_mixed = states["nunique"][states["count"] > 1] > 1
    return "varies within species" if is_mixed.sum() > max(2, len(is_mixed) / 3) else ""
