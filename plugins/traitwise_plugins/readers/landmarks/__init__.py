"""Readers of landmarks."""

from traitwise import Reader, hookimpl

_FORMATS = {
    "tps": ("TPS landmarks and curves, in 2D or 3D.", "tps:TpsReader"),
    "nts": ("NTSYS landmarks, and Landmark Editor's .dta.", "nts:NtsReader"),
    "morphologika": ("Morphologika landmarks and labels.", "morphologika:MorphologikaReader"),
    "fcsv": ("One specimen from 3D Slicer, as .fcsv.", "slicer:FcsvReader"),
    "mrk-json": ("One specimen from 3D Slicer, as .mrk.json.", "slicer:MarkupsReader"),
    "pts": ("One specimen from Landmark Editor, as .pts.", "points:PtsReader"),
    "amira": ("One specimen from Amira or Avizo, as text.", "points:AmiraReader"),
    "picked-points": ("One specimen from MeshLab or Fiji.", "points:PickedPointsReader"),
    "stereomorph": ("One specimen from StereoMorph.", "stereomorph:StereoMorphReader"),
    "landmark-folder": ("A folder of landmark files.", "folder:FolderReader"),
    "coordinates": ("A table with columns such as x1, y1, x2, y2.", "tables:CoordinatesReader"),
    "morphoj": ("MorphoJ text: a label, then all coordinates.", "morphoj:MorphoJReader"),
    "point-list": ("One specimen, with x, y and perhaps z to a line.", "points:PointListReader"),
}


@hookimpl
def traitwise_readers() -> list[Reader]:
    return [
        Reader(
            name, summary, f"{__name__}.{factory}", produces="Shapes", fallback=name == "point-list"
        )
        for name, (summary, factory) in _FORMATS.items()
    ]
