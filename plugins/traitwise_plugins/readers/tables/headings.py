"""What the name of a column says about it."""

import re
from collections.abc import Collection
from functools import lru_cache

#: Best first.
SPECIES = (
    *("binomial", "scientific name", "latin name", "sci name", "scientificname", "binomial name"),
    *("species", "species name", "genus species", "taxon", "taxon name", "taxa"),
    *("tip label", "tip name", "tip", "especie", "espécie", "espèce", "sp", "spp"),
)
EPITHET = ("epithet", "specific epithet", "species epithet", "spec", "epiteto", "epíteto")
GENUS = ("genus", "gen", "genus name", "genera", "generic name", "genero", "género", "gênero")

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[A-Z]|\d+|#")
_SUMMARY = re.compile(
    r"(?i)((grand )?totals?|subtotal|sum|means?|average|avg|median|st?d|s\.d\.|std?\.? ?dev"
    r"|min(imum)?|max(imum)?):?"
)
_IDENTIFIER = {"id", "identifier", "uuid", "guid", "voucher", "barcode", "accession"}
_THING = {"specimen", "individual", "indiv", "ind", "catalog", "catalogue", "record", "museum"}
_MARK = {"ring", "band", "tag", "sample", "animal", "field", "row", "index", "obs", "x", "unnamed"}
_NUMBERING = {"no", "nr", "num", "number", "#", "code", "name", "label", "0"}
_NOTE = {"note", "comment", "remark", "reference", "ref", "citation", "doi", "url", "filename"}
_NOTE |= {"date", "timestamp"}
_CODE = {"code", "group", "category", "type", "sex", "site", "plot", "batch", "population", "pop"}
_CODE |= {"treatment", "observer", "measurer", "study", "source", "locality", "morph", "replicate"}
_AMOUNT = {"n", "no", "num", "number", "count", "per", "mean", "max", "min", "total", "size"}
_AMOUNT |= {"of", "to", "in", "at", "by"}
_PLACE = {"continent", "region", "realm", "country", "area", "range", "distribution", "origin"}
_HEADER = {"trait", "block", "module", "partition", "landmark", "character", "term", "variable"}
_HEADER |= {"name", "synonym", "accepted", "old", "new", "from", "to", "layer", "genus", "group"}
_HEADER |= {"species", "taxon", "binomial", "sex", "id", "specimen", "individual"}


@lru_cache(maxsize=16)
def words(name: str) -> tuple[str, ...]:
    """The words of ``SpecimenID`` or ``specimen_id``, in lower case."""
    return tuple(map(str.lower, _WORD.findall(name)))


def is_heading(cell: str) -> bool:
    """Whether a cell is a word that usually heads a column."""
    found = [word if word in _HEADER else word.removesuffix("s") for word in words(cell)]
    return 0 < len(found) <= 2 and not found[-1].isdigit() and not _HEADER.isdisjoint(found)


def is_summary(cell: str) -> bool:
    """Whether a cell heads a row of totals, means or the like."""
    return _SUMMARY.fullmatch(cell) is not None


def heads(cell: str, below: Collection[str]) -> bool:
    """Whether a cell is a usual heading, and not one of a series such as block A, block B."""
    if not is_heading(cell) or cell in below:
        return False
    first, *rest = words(cell)
    return not (rest and len(below) and all(words(c)[:1] == (first,) for c in below))


def names_notes(name: str) -> bool:
    """``notes``, ``date`` or ``data_citation``, whatever the cells look like."""
    found = words(name)
    if not found or found[-1].removesuffix("s") not in _NOTE or not _AMOUNT.isdisjoint(found):
        return False
    # With another word, these may be traits: laying_date, song_notes, mass_ref.
    return len(found) == 1 or found[-1].removesuffix("s") not in ("date", "note", "ref")


def names_identifier(name: str) -> bool:
    """``id``, ``tree_id`` or ``Specimen #``, but not ``n_specimens`` or ``individual_mass``."""
    found = words(name)
    if found and (found[-1] in _IDENTIFIER or found[-1].removesuffix("id") in _THING | _MARK):
        return found[-1] not in _MARK and (found[-1] != "museum" or len(found) > 1)
    things = _THING | _IDENTIFIER
    numbered = bool(found) and found[0] in things and set(found) <= things | _NUMBERING
    return numbered or (len(found) == 2 and found[0] == "id")


def may_name_identifier(name: str) -> bool:
    """``ring_number`` or ``no``, which could as well be counts."""
    return set(words(name)) <= _MARK | _NUMBERING


def names_codes(name: str) -> bool:
    """``age_code`` or ``site``, but not ``group_size`` or ``plants_per_plot``."""
    found = words(name)
    counted = any(word.endswith("s") for word in found[:-1]) and found[-1] != "code"
    return bool(found) and found[-1] in _CODE and _AMOUNT.isdisjoint(found) and not counted


def names_places(name: str) -> bool:
    return not _PLACE.isdisjoint(word.removesuffix("s") for word in words(name))
