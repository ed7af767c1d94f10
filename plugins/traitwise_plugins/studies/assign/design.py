"""Sorting specimens into references and unknowns, with their groups, individuals and priors."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Bools,
    Context,
    Floats,
    InputError,
    Ints,
    find_individuals,
    find_name,
    listing,
    name_key,
)
from traitwise_methods.assignment.references import ReferenceCollection, Steps
from traitwise_methods.assignment.sweeps import Rules
from traitwise_methods.assignment.variables import Traits
from traitwise_plugins.readers.tables.numbers import UNKNOWN
from traitwise_plugins.readers.tables.traits import TableReader
from traitwise_plugins.studies.assign.inputs import AssignInputs
from traitwise_plugins.studies.assign.options import AssignOptions
from traitwise_plugins.studies.landmarks.specimens import log_sizes, rough_sizes
from traitwise_plugins.studies.landmarks.steps import choose_step

_UNKNOWN = {*UNKNOWN, "unassigned"}
_SEXES = {"female": "f", "♀": "f", "male": "m", "♂": "m"}


def split_specimens(
    specimens: AssignInputs, options: AssignOptions, context: Context
) -> tuple[ReferenceCollection, AssignInputs]:
    """The references, and the unknowns."""
    columns = list(specimens.described)
    group = find_name(options.group, columns, "column for --group")
    removed = [find_name(name, columns, "column for --remove") for name in options.remove]
    if group in removed:
        raise InputError(f"{group} cannot be both --group and --remove; choose one.")
    others = [name for name in columns if name not in removed]
    reader = TableReader(labels=others, missing=options.missing)
    told = reader.read(specimens.described).frame
    groups = _categories(told[group], context)
    names = np.array(specimens.names, dtype=object)
    empty = (groups != "") & np.isnan(specimens.measured).reshape(len(names), -1).all(axis=1)
    if empty.any():
        context.note(f"References left out, as nothing was measured: {listing(names[empty])}.")
    known = (groups != "") & ~empty
    copies = find_individuals(
        told[known].drop(columns=group),
        specimens.measured[known],
        groups[known].tolist(),
        options.individual,
        names[known].tolist(),
    )
    context.note(*copies.findings)
    usable = _in_usable_groups(groups[known], copies.codes, group, options.min_group, context)
    known[known] = usable
    _, firsts, individuals = np.unique(copies.codes[usable], return_index=True, return_inverse=True)
    group_names, codes = np.unique(groups[known][firsts], return_inverse=True)
    confounders = {}
    levels: dict[str, tuple[str, ...]] = {}
    for name in removed:
        values, found = _confounder(told[name][known], names[known], context)
        confounders[name] = values[firsts]
        levels |= {name: found} if found else {}
    collection = ReferenceCollection(
        specimens.kind,
        specimens.measured[known],
        tuple(names[known]),
        individuals,
        codes,
        tuple(group_names),
        confounders,
        levels,
    )
    if specimens.shapes is not None:
        shapes = specimens.shapes.take(known)
        try:
            log_sizes(options, shapes, rough_sizes(shapes), "--allometry")
        except InputError:
            if options.allometry == "on":
                raise
            collection = attrs.evolve(collection, sized=False)
    unknowns = specimens.take(groups == "")
    if not isinstance(kind := collection.kind, Traits):
        return collection, unknowns
    kept = _usable_traits(collection, kind, unknowns.measured, bool(options.traits), context)
    traits = tuple(compress(kind.names, kept))
    kind = Traits(traits, kind.logged[kept], {name: kind.units[name] for name in traits})
    new = unknowns.measured[:, kept]
    return (
        attrs.evolve(collection, kind=kind, measured=collection.measured[:, kept]),
        attrs.evolve(unknowns, kind=kind, measured=new, gaps=np.isnan(new).sum(axis=1)),
    )


def make_rules(collection: ReferenceCollection, options: AssignOptions, context: Context) -> Rules:
    """The priors, and the corrections that the inner loop may choose between."""
    allometry = {"auto": (False, True), "on": (True,), "off": (False,)}[options.allometry]
    if options.use_size:
        if options.allometry == "on" or isinstance(collection.kind, Traits):
            raise InputError(
                "--use-size is for landmarks, and cannot go with --allometry; measurements hold "
                "their size already.",
                option="use_size",
            )
        if obstacle := collection.why_no_sizes():
            raise InputError(f"Size cannot be used, as {obstacle}; omit --use-size.")
        allometry = (False,)
    if True in allometry and (obstacle := collection.why_no_sizes()):
        if options.allometry == "on":
            raise InputError(f"Allometry cannot be removed, as {obstacle}; omit --allometry.")
        context.note(f"No correction for allometry was tried, as {obstacle}.")
        allometry = (False,)
    steps = chosen_steps(context, options, True in allometry, bool(options.remove))
    priors = _priors(options.priors, collection)
    return Rules(priors, allometry, options.components, steps, options.seed)


def chosen_steps(context: Context, options: AssignOptions, sized: bool, removes: bool) -> Steps:
    """The transformers that the options name; the report cites those that are used."""
    return Steps(
        choose_step(context, options.size_correction, "corrects_size", "--size-correction", sized),
        choose_step(context, options.removal, "removes_effect", "--removal", removes),
        context.choose("transformer", options.reduction),
        options.seed,
        options.use_size,
    )


def _categories(column: pd.Series, context: Context) -> np.ndarray:
    """Text in one spelling for each category, and "" where it is not known."""
    counts = Counter(column.fillna(""))
    is_sex = name_key(column.name) in ("sex", "gender")
    spellings: dict[str, str] = {}
    merged = {}
    for text, _ in counts.most_common():
        key = name_key(text).rstrip(".")
        key = _SEXES.get(key, key) if is_sex else key
        is_genotype = len(key) == 2 and key[0] == key[1]
        # A queried identification is no reference, and no group of its own.
        is_unknown = key in _UNKNOWN or "?" in key
        merged[text] = (
            "" if is_unknown else spellings.setdefault(text if is_genotype else key, text)
        )
    if changed := [f"{a!r} as {repr(b) if b else 'empty'}" for a, b in merged.items() if a != b]:
        context.note(f"In {column.name}, read {listing(changed)}.")
    return np.array([merged[text] for text in column.fillna("")], dtype=object)


def _in_usable_groups(
    groups: np.ndarray,
    individuals: Ints,
    column: str,
    least: int | None,
    context: Context,
) -> Bools:
    sizes = Counter(groups[np.unique(individuals, return_index=True)[1]])
    small = [name for name, size in sizes.items() if size < (least or 2)]
    if small and least is None:
        raise InputError(
            f"In {column}, {listing(map(repr, small))} {'each have' if small[1:] else 'has'} only "
            "one reference individual, which cannot be both learnt from and tested; add another, "
            "correct the name, or leave such groups out with --min-group 2."
        )
    if small:
        context.note(f"Groups left out, with fewer than {least} references: {listing(small)}.")
    if len(usable := sizes.keys() - set(small)) < 2:
        raise InputError(
            f"Assignment needs two or more groups, but {column} has {listing(usable) or 'none'}; "
            "add references, or name another column with --group."
        )
    return np.array([name in usable for name in groups])


def _confounder(
    column: pd.Series, names: np.ndarray, context: Context
) -> tuple[Floats | Ints, tuple[str, ...]]:
    is_measured = column.dtype.kind == "f" and column.nunique() > 2
    texts = column if column.dtype.kind != "f" else column.map("{:g}".format, na_action="ignore")
    values = column.to_numpy() if is_measured else _categories(texts, context)
    if (absent := np.isnan(values) if is_measured else values == "").any():
        raise InputError(
            f"{column.name} is to be removed, but is not given for the references "
            f"{listing(names[absent])}; fill it in, or leave them or --remove out."
        )
    if is_measured:
        context.note(f"{column.name} was removed as a linear trend.")
        return values, ()
    levels, codes = np.unique(values, return_inverse=True)
    if len(levels) > len(values) / 2:
        raise InputError(
            f"{column.name} has {len(levels):,} levels among {len(values):,} references, too many "
            "to estimate their effects; merge some, or leave it out of --remove."
        )
    if len(lone := levels[np.bincount(codes) == 1]):
        context.note(
            f"In {column.name}, only one reference has {listing(map(repr, lone))}; check the "
            "spelling, as each level removes a direction."
        )
    return codes, tuple(levels)


def _usable_traits(
    collection: ReferenceCollection, kind: Traits, unknowns: Floats, named: bool, context: Context
) -> Bools:
    """All but those that are only codes for the group, with findings on how each is used."""
    traits, frame = np.array(kind.names, dtype=object), pd.DataFrame(collection.measured)
    constant = frame.nunique().to_numpy() < 2
    by_group = frame.groupby(collection.groups[collection.individuals])
    fixed = (by_group.nunique() < 2).all().to_numpy() & ~constant
    # Such a trait would score no errors among the references, and be of no use on any unknown.
    codes = fixed & np.isnan(unknowns).all(axis=0) & (not named and not (fixed | constant).all())
    kinds = {
        "Traits used on the log scale": kind.logged & ~constant & ~codes,
        "Traits used as they are": ~kind.logged & ~constant & ~codes,
        "Traits left out, as they do not vary among the references": constant,
        "Traits left out as codes for the group, unless named in --traits": codes,
        "Traits that never vary within a group, and so decide the assignments": fixed & ~codes,
    }
    context.note(*(f"{use}: {listing(traits[f], 30)}." for use, f in kinds.items() if f.any()))
    return np.asarray(~codes)


def _priors(given: Sequence[str], collection: ReferenceCollection) -> Floats:
    sizes = np.bincount(collection.groups).astype(float)
    if len(given) == 1 and "=" not in given[0]:
        equal = find_name(given[0], ("proportional", "equal"), "kind of --priors") == "equal"
        weights = np.ones(len(sizes)) if equal else sizes
    else:
        pairs = (entry.rpartition("=") for entry in given)
        stated = {
            find_name(n, collection.group_names, "group for --priors"): v for n, _, v in pairs
        }
        numbers = pd.to_numeric(pd.Series(stated).reindex(collection.group_names), errors="coerce")
        weights = numbers.to_numpy(float)
        if (wrong := ~((weights > 1e-12) & (weights < 1e12))).any():
            raise InputError(
                f"--priors has no positive number for {listing(numbers.index[wrong])}; give one "
                "for every group, as in A=0.8,B=0.2."
            )
    return np.asarray(weights / weights.sum())
