import numpy as np
from matplotlib.figure import Figure

from traitwise_plugins.studies.drawing.labels import name_points


def test_a_name_moves_aside_from_another_point():
    panel = Figure().subplots()
    name_points(panel, np.array([[0.3, 0.3], [0.35, 0.31]]), ["Plethodon", "Ensatina"])
    assert [text.get_horizontalalignment() for text in panel.texts] == ["right", "left"]
