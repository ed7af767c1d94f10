"""Readers of trees."""

from traitwise import Reader, hookimpl


@hookimpl
def traitwise_readers() -> list[Reader]:
    return [Reader("newick", "Newick trees.", f"{__name__}.newick:NewickReader", produces="Trees")]
