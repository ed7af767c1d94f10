"""Obeying the commands of NEXUS, PAUP and MrBayes that change how a matrix is analysed."""

import re
from collections.abc import Callable, Mapping, Sequence

import attrs

from traitwise_plugins.readers.characters import sets
from traitwise_plugins.readers.characters.assumptions import Assumptions, Cell
from traitwise_plugins.readers.tokens import Command

#: Other blocks hold notes, trees and the looks of a program's windows.
_BLOCKS = {"", "data", "characters", "assumptions", "sets", "paup", "mrbayes"}
#: These describe the matrix, define what another command may use, or steer a search for trees.
_HARMLESS = """end endblock title id blockid dimensions format taxlabels charlabels statelabels
charstatelabels charset taxset charpartition taxpartition treeset treepartition stateset changeset
partition usertype codonposset codeset set log quit mcmc mcmcp sump sumt sumss ss ssp plot
propset startvals report showmodel showmatrix showparams showmoves taxastat charstat cstatus tstatus
comparetree hsearch bandb alltrees bootstrap jackknife nj contree describetrees savetrees gettrees
showtrees pscores lscores filter condense export cleartrees roottrees deroottrees constraint
constraints about acknowledgments citations disclaimer help manual version showbeagle showmcmctrees
showusertrees compareref databreaks"""
#: PAUP and MrBayes take a command by its first letters.
_SHORTENED = ("assume", "ctype", "delete", "exclude", "include", "lset", "restore", "undelete")
_DEFAULTS = re.compile(r"(?i)(?:polytcount\s*=\s*minsteps|gapmode\s*=\s*missing|\s)*+")
_SETTING = r"(?i)\b{}\s*+=\s*+('[^']*+'|[\w.|]++)"
_APPLY_TO = re.compile(r"(?i)applyto\s*+=\s*+\([^()]*+\)")
_CODINGS = {"all": "all", "var": "variable", "inf": "informative"}


@attrs.define
class Declarations:
    """Applies commands, in their order, to the assumptions about a matrix."""

    assumed: Assumptions
    taxa: Sequence[str]
    columns: Mapping[int, Sequence[Cell]]
    count: int
    _characters: dict[str, str] = attrs.Factory(dict)
    _taxon_sets: dict[str, str] = attrs.Factory(dict)
    _defined: dict[tuple[str, str], str] = attrs.Factory(dict)
    _default: str = "unord"
    #: The number of partitions, and the coding of each that has its own.
    _partitions: int = 1
    _codings: dict[str, str] = attrs.Factory(dict)

    def obey(self, commands: Sequence[Command]) -> None:
        names = enumerate(self.assumed.distinct_names(self.count), 1)
        self._characters = {sets.key(n): str(at) for at, n in names if not sets.is_set(n)}
        self._characters |= {sets.key(n): listed for n, listed in sets.named_sets(commands)}
        self._taxon_sets = {sets.key(taxon): str(at) for at, taxon in enumerate(self.taxa, 1)}
        block, harmless = "", {*_HARMLESS.split(), ""}
        for command in commands:
            if command.name == "begin":
                block = command.text.lower()
            elif block in _BLOCKS and not (self._obeys(command, block) or command.name in harmless):
                self.assumed.pass_over(command.name, command.text)
        self.assumed.types = dict.fromkeys(self.columns, self._default) | self.assumed.types
        codings = [coding for coding in self._codings.values() if coding == self.assumed.coding]
        if self._codings and len(codings) < self._partitions and not self.assumed.others:
            self.assumed.findings.append(
                f"The file gives coding={self.assumed.coding} to only some of its partitions; it "
                "is taken for all characters."
            )

    def _obeys(self, command: Command, block: str) -> bool:
        """Apply a command, and say whether all that it asks is done."""
        name, rest = command.name, command.text
        if block in ("paup", "mrbayes") and len(name) > 2:
            name = next((whole for whole in _SHORTENED if whole.startswith(name)), name)
        if name in ("typeset", "exset", "wtset", "ancstates"):
            self._defined[name, sets.key(sets.definition(rest)[0])] = rest
            return not rest.startswith("*") or self._assume(name, rest)
        if name == "assume":
            chosen = re.findall(r"(\w++)\s*+=\s*+('[^']*+'|\S++)", rest)
            keys = [(kind.lower(), sets.key(which)) for kind, which in chosen]
            done = [k in self._defined and self._assume(k[0], self._defined[k]) for k in keys]
            return all(done)
        if name == "ctype":
            return self._set_types(sets.subsets(rest))
        if name in ("eliminate", "exclude", "include"):
            return self._exclude(rest, name != "include")
        if name in ("delete", "restore", "undelete"):
            return self._delete(rest, name == "delete")
        if name == "taxset":
            label, listed, _ = sets.definition(rest)
            self._taxon_sets[sets.key(label)] = sets.spelt_out(listed, self._taxon_sets)
        elif name == "partition" and (stated := re.search(r"=\s*+(\d{1,4})\s*+:", rest)):
            self._partitions = int(stated[1])
        elif name == "options":
            if stated := re.search(_SETTING.format("deftype"), rest):
                self._default, rest = sets.key(stated[1]), rest.replace(stated[0], "")
            return bool(_DEFAULTS.fullmatch(rest))
        return name == "lset" and self._set_coding(rest)

    def _set_coding(self, rest: str) -> bool:
        stated = re.search(_SETTING.format("coding"), rest)
        if not stated or not (coding := _CODINGS.get(stated[1][:3].lower())):
            return False
        # The other partitions of a mixed matrix are sequences, which keep all their sites.
        if coding != "all" or not self.assumed.others:
            self.assumed.coding = coding
        parts = re.findall(r"\d++", " ".join(_APPLY_TO.findall(rest)))
        self._codings = self._codings | dict.fromkeys(parts, coding) if parts else {}
        if _APPLY_TO.sub("", others := rest.replace(stated[0], "")).strip():
            self.assumed.pass_over("lset", others)
        return True

    def _assume(self, kind: str, rest: str) -> bool:
        _, listed, is_vector = sets.definition(rest)
        parts = list(sets.vector_sets(listed).items()) if is_vector else sets.subsets(listed)
        if kind == "exset":
            self.assumed.excluded.clear()
            return self._exclude(dict(parts).get("1", "") if is_vector else listed, True)
        if kind == "typeset":
            self.assumed.types.clear()
            return self._set_types(parts)
        usual = ("1", "1.0", "1.00") if kind == "wtset" else ("?",)
        return all(value in usual for value, _ in parts)

    def _set_types(self, parts: Sequence[tuple[str, str]]) -> bool:
        typed: dict[int, str] = {}
        is_whole = bool(parts)
        for kind, listed in parts:
            named = self._characters
            if "remainder" in listed.lower():
                rest = " ".join(str(number) for number in self.columns if number not in typed)
                named = named | {"remainder": rest}
            numbers, known = _numbers(listed, named, self.count)
            typed |= dict.fromkeys(numbers, sets.key(kind))
            is_whole &= known
        self.assumed.types |= typed
        return is_whole

    def _exclude(self, rest: str, out: bool) -> bool:
        listed, _, only = rest.partition("/")
        words = set(re.findall(r"[a-z]+", listed.lower())) & _PAUP_SETS.keys()
        named = {
            word: " ".join(str(n) for n, cells in self.columns.items() if _PAUP_SETS[word](cells))
            for word in words
        }
        numbers, known = _numbers(listed, named | self._characters, self.count)
        if "only" in only.lower():
            self.assumed.excluded = set() if out else set(self.columns)
        self.assumed.exclude(numbers, out)
        return known

    def _delete(self, rest: str, out: bool) -> bool:
        listed, _, only = rest.partition("/")
        numbers, known = _numbers(listed, self._taxon_sets, len(self.taxa))
        if "only" in only.lower():
            self.assumed.deleted = set() if out else set(self.taxa)
        self.assumed.delete((self.taxa[number - 1] for number in numbers), out)
        return known


def _numbers(listed: str, named: Mapping[str, str], last: int) -> tuple[list[int], bool]:
    """The members of a set, and whether all of it was understood."""
    words = sets.spelt_out(listed, named).split()
    numbers = sets.numbers_in(" ".join(filter(sets.is_set, words)), last)
    inside = [number for number in numbers if 0 < number <= last]
    return inside, inside == numbers and all(map(sets.is_set, words))


def _is_uninformative(cells: Sequence[Cell]) -> bool:
    certain = [cell for cell in cells if cell and len(cell) == 1]
    return sum(certain.count(state) > 1 for state in set(certain)) < 2


#: The sets that PAUP defines for every matrix.
_PAUP_SETS: dict[str, Callable[[Sequence[Cell]], bool]] = {
    "constant": lambda cells: not any(cells) or bool(frozenset.intersection(*filter(None, cells))),
    "uninf": _is_uninformative,
    "gapped": lambda cells: None in cells,
    "missambig": lambda cells: any(cell is not None and len(cell) != 1 for cell in cells),
}
