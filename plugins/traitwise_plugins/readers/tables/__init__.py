"""Readers of tables."""

from traitwise import Reader, hookimpl


@hookimpl
def traitwise_readers() -> list[Reader]:
    return [
        Reader(
            "table",
            "A table of traits.",
            f"{__name__}.traits:TableReader",
            produces="TraitTable",
            fallback=True,
        ),
        Reader(
            "continuous-characters",
            "The continuous characters of a NEXUS or TNT file.",
            f"{__name__}.continuous:ContinuousReader",
            produces="TraitTable",
        ),
    ]
