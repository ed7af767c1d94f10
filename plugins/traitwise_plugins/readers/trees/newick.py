"""Newick files, with one tree or many, and what all readers of trees share."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from traitwise import InputError, Tree, Trees, known_format, listing, name_key, read_format
from traitwise_plugins.readers.trees.mending import mended, oddities
from traitwise_plugins.readers.trees.syntax import RawTree, scan_newick

#: The names that BEAST, MrBayes and RevBayes give to the trees of a chain.
_GENERATION = re.compile(r"(?i)(?:state|gen|rep|iteration)[_. ](\d{1,18})")
_FORMATS = ("Newick", "PAML or r8s trees")
#: PAML counts its tips and trees on the first line, and r8s names each tree.
_PAML_COUNTS = re.compile(r"\s*+\d++[ \t]++\d++(?=\s)")
_R8S_NAME = re.compile(r"(?im)^[ \t]*+tree\s[^=\r\n(]*+=")


@attrs.frozen
class TreeReader:
    """Reads the `Trees` that a format's scan finds, mending what can be mended."""

    drop_duplicate_tips: bool = False

    def scan(self, text: str) -> Iterator[RawTree]:
        raise NotImplementedError

    def read(self, source: Path) -> Trees:
        text = read_format(source)
        trees: list[Tree] = []
        names: list[str] = []
        findings: list[str] = []
        # A sample's trees are much alike, so only the first to need mending says so.
        is_mended = False
        try:
            for raw in self.scan(text):
                tree, changes = mended(raw, self.drop_duplicate_tips)
                if not trees:
                    findings += [*changes, *oddities(tree, raw.unrooted)]
                elif changes and not is_mended:
                    findings += (f"Tree {len(trees) + 1:,}: {change}" for change in changes)
                is_mended |= bool(changes)
                trees.append(tree)
                names.append(raw.name)
        except InputError as error:
            which = f", tree {len(trees) + 1:,}" if trees else ""
            raise InputError(f"{source}{which}: {error}") from None
        if not trees:
            raise InputError(f"{source} holds no tree; check that it is the file you meant.")
        found = (*findings, *_other_tips(trees, names))
        return Trees(trees, found, generations=_generations(names))


class NewickReader(TreeReader):
    """One or more trees."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) in _FORMATS

    def scan(self, text: str) -> Iterator[RawTree]:
        if counts := _PAML_COUNTS.match(text):
            text = text[counts.end() :]
        # Looking for the names costs as much as reading a plain tree.
        return scan_newick(_R8S_NAME.sub("", text) if "=" in text else text, comments=False)


def _generations(names: Sequence[str]) -> tuple[int, ...]:
    found = tuple(int(match[1]) for match in map(_GENERATION.fullmatch, names) if match)
    return found if len(found) == len(names) > 1 else ()


def _other_tips(trees: Sequence[Tree], names: Sequence[str]) -> Iterator[str]:
    first, odd = set(trees[0].tip_names if trees[1:] else ()), []
    for number, (tree, name) in enumerate(zip(trees[1:], names[1:], strict=True), 2):
        if tree.n_tips == len(first) and first.issuperset(tree.tip_names):
            continue
        ours, theirs = ({name_key(t): t for t in each.tip_names} for each in (trees[0], tree))
        sides = {
            "has": [tip for key, tip in theirs.items() if key not in ours],
            "lacks": [tip for key, tip in ours.items() if key not in theirs],
        }
        if told := [f"{verb} {listing(tips, 3)}" for verb, tips in sides.items() if tips]:
            which = f"tree {number:,} ({name})" if name else f"tree {number:,}"
            odd.append(f"{which} {' and '.join(told)}")
    if odd:
        more = f"; {len(odd) - 5:,} more differ" if len(odd) > 5 else ""
        yield f"Not all trees have the tips of the first: {'; '.join(odd[:5])}{more}."
