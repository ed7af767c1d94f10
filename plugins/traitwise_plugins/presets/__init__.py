"""Named sets of study options."""

from pathlib import Path

from traitwise import Component, hookimpl


def _transferability() -> Path:
    return Path(__file__).with_name("transferability.toml")


@hookimpl
def traitwise_presets() -> list[Component]:
    return [
        Component(
            "transferability",
            "For compare: four models under repeated holdout and three phylogenetic buffers.",
            _transferability,
        )
    ]
