"""Lizard morphology and performance: a taxon pack."""

from pathlib import Path

from traitwise import Component, Reader, hookimpl

CITATION = (
    "Lailvaux et al. (2022). Machine learning accurately predicts the multivariate performance "
    "phenotype from morphology in lizards. PLoS ONE 17: e0261613."
)


@hookimpl
def traitwise_readers() -> list[Reader]:
    return [
        Reader(
            name="lizards",
            summary="A table of lizards, with standard column names and a check of their ranges.",
            factory="traitwise_lizards.reader:lizard_reader",
            produces="TraitTable",
        )
    ]


@hookimpl
def traitwise_presets() -> list[Component]:
    return [
        Component(
            name="mvppred",
            summary="For predict or compare: MVPpred's imputer, stack and ten folds.",
            factory=lambda: Path(__file__).with_name("mvppred.toml"),
            citation=CITATION,
        )
    ]
