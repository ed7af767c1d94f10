import numpy as np

from traitwise_plugins.studies.drawing.charts import named_corners


def test_a_name_moves_aside_from_another_point():
    pixels, size = np.array([[150.0, 280], [175, 276]]), np.array([500, 400])
    assert list(named_corners(pixels, size, ["Plethodon", "Ensatina"])) == [
        (0, "Plethodon", -1, -1),
        (1, "Ensatina", 1, -1),
    ]
