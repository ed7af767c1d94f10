"""Readers of character matrices, stochastic maps, anatomical ontologies and drawings."""

from traitwise import Reader, hookimpl


@hookimpl
def traitwise_readers() -> list[Reader]:
    formats = [
        ("nexus-characters", "A NEXUS character matrix.", "nexus:MatrixReader", "Characters"),
        ("tnt", "A TNT or Hennig86 matrix.", "tnt:TntReader", "Characters"),
        ("simmap", "Stochastic maps from phytools.", "histories:SimmapReader", "Histories"),
        ("revbayes", "Stochastic maps from RevBayes.", "histories:RevBayesReader", "Histories"),
        ("obo", "An OBO ontology.", "ontologies:OboReader", "Anatomy"),
        ("part-table", "A table of children and parents.", "ontologies:PartReader", "Anatomy"),
        ("svg", "A drawing of an organism.", "drawing:DrawingReader", "Drawing"),
        ("character-table", "A table of characters.", "table:CharacterTableReader", "Characters"),
    ]
    return [
        Reader(
            name, summary, f"{__name__}.{path}", produces=kind, fallback=name == "character-table"
        )
        for name, summary, path, kind in formats
    ]
