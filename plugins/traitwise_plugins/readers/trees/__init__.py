"""Readers of trees."""

from traitwise import Reader, hookimpl


@hookimpl
def traitwise_readers() -> list[Reader]:
    # Richer formats, such as character maps, are also valid Newick or NEXUS, so they go first.
    return [
        Reader(name, summary, f"{__name__}.{factory}", produces="Trees", fallback=True)
        for name, summary, factory in [
            ("newick", "Newick trees.", "newick:NewickReader"),
            ("nexus-trees", "The trees of a NEXUS file.", "nexus:NexusReader"),
            ("revbayes-trees", "A RevBayes trace of trees.", "revbayes:TraceReader"),
            ("tnt-trees", "The trees of a TNT file.", "tnt:TntTreeReader"),
        ]
    ]
