"""The tokens of NEXUS, of which Newick is a part: comments, quoted words and commands.

file    = "#NEXUS" { command ";" }
command = name { word | mark }

A comment in [brackets] may stand anywhere and hold others. A word may be in either kind of quotes,
with '' for an apostrophe; a quote inside a word is only a letter.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NoReturn

import attrs

from traitwise import InputError, read_format, read_head


def _comment(depth: int) -> str:
    return rf"\[(?:[^\[\]]++|{_comment(depth - 1)})*+\]" if depth else r"\[[^\[\]]*+\]"


# Every repeat is possessive, and text that fits nothing ends the scan, so time is linear.
COMMENT = _comment(5)
QUOTED = r"""(?<!\w)(?:'(?:[^']++|'')*+'|"[^"\r\n]*+")"""
SKIPPED = rf"\s*+(?:{COMMENT}\s*+)*+"
_SKIPPED = re.compile(SKIPPED)
_START = re.compile(r"\s*+#nexus", re.IGNORECASE)
_NAME = re.compile(r"[a-zA-Z]*+")
_BODY = re.compile(rf"""(?:[^\['";]++|{COMMENT}|{QUOTED}|(?<=\w)'|")*+""")
_UNCOMMENTED = re.compile(rf"{COMMENT}|({QUOTED})")
_WORD = re.compile(rf"{QUOTED}|,|[^\s,]++")


@attrs.frozen(slots=False)
class Command:
    """A command's name, in lower case, and where the rest of it stands in the file's text."""

    name: str
    source: str
    start: int
    end: int

    @cached_property
    def text(self) -> str:
        """What follows the name, without comments."""
        return _UNCOMMENTED.sub(r"\1", self.source[self.start : self.end]).strip()

    def words(self, pattern: re.Pattern[str] = _WORD) -> list[str]:
        """Its words, still in their quotes. A comma is a word too."""
        return pattern.findall(self.text)

    def entries(self, pattern: re.Pattern[str] = _WORD) -> list[list[str]]:
        """Its words, as commas divide them."""
        entries: list[list[str]] = [[]]
        for word in self.words(pattern):
            if word == ",":
                entries.append([])
            else:
                entries[-1].append(word)
        return list(filter(None, entries))


def is_nexus(text: str) -> bool:
    """Whether a text says that it is NEXUS."""
    return _START.match(text) is not None


def holds(source: object, pattern: re.Pattern[str]) -> bool:
    """Whether a source is a NEXUS file with a pattern in it, perhaps after a long list of taxa."""
    if not isinstance(source, Path) or not is_nexus(head := read_head(source)):
        return False
    return bool(pattern.search(head) or pattern.search(read_format(source)))


def commands(text: str) -> Iterator[Command]:
    """Each command of a NEXUS text."""
    position = _after(_START, text, 0)
    while (position := skip(text, position)) < len(text):
        start = _after(_NAME, text, position)
        end = _semicolon(text, start)
        yield Command(text[position:start].lower(), text, start, end)
        position = end + 1


def _semicolon(text: str, start: int) -> int:
    """Where a command ends. The long ones are trees, which seldom need to be read to find out."""
    body = text[start : max(end := text.find(";", start), start)]
    if end < 0 or "'" in body or '"' in body or body.count("[") != body.count("]"):
        end = _after(_BODY, text, start)
        if text[end : end + 1] not in ";":
            fail(text, end, "a quote or comment is not closed")
    return end


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    return match.end() if (match := pattern.match(text, position)) else position


def skip(text: str, position: int) -> int:
    """The first position from here that is neither space nor comment."""
    return _after(_SKIPPED, text, position)


def unquote(word: str) -> str:
    """A word as it was meant. Line breaks in a bare one come from wrapping, and are dropped."""
    if len(word) > 1 and word[0] == word[-1] in "'\"":
        return word[1:-1].replace("''", "'")
    return (word if word.isprintable() else "".join(word.splitlines())).strip()


def fail(text: str, position: int, fault: str) -> NoReturn:
    """Refuse a text, showing the place."""
    line = len((text[:position] + ".").splitlines())
    raise InputError(f"Line {line:,}, at {text[position : position + 40]!r}: {fault}; mend it.")
