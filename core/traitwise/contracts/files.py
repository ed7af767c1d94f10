"""The contracts of readers and of the data that they produce."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from traitwise.option import Source

__all__ = ["Data", "FileReader"]


@runtime_checkable
class Data(Protocol):
    """What every data type offers, so that any can be checked, reported on and saved."""

    @property
    def findings(self) -> Sequence[str]:
        """What looked wrong, or was decided, in reading."""

    @property
    def suffix(self) -> str:
        """The extension of the format that `to_text` writes."""

    def describe(self) -> list[str]:
        """Sentences about its size and content."""

    def to_text(self) -> str:
        """The data as a file that reads back the same."""


@runtime_checkable
class FileReader(Protocol):
    """Reads one format. Its constructor's parameters are its options."""

    def recognises(self, source: Source) -> bool:
        """Whether a path or a DataFrame looks like this format, by content and cheaply."""

    def read(self, source: Source) -> Data:
        """The data, or an `InputError` that names the file, the place and the cure."""
