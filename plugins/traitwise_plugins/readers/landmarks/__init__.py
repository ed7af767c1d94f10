"""Readers of landmarks."""

from traitwise import Reader, hookimpl

_FORMATS = {
    "tps": ("TPS landmarks and curves, in 2D or 3D.", "tps:TpsReader"),
}


@hookimpl
def traitwise_readers() -> list[Reader]:
    return [
        Reader(name, summary, f"{__name__}.{factory}", produces="Shapes")
        for name, (summary, factory) in _FORMATS.items()
    ]
