"""Random configurations of landmarks, and the reference results beside the real ones."""

import json

import numpy as np

from traitwise import Registry


def specimens(rng, count=12, landmarks=9, dimensions=2, noise=0.1):
    """Noisy copies of one configuration, all in its frame."""
    mean = rng.normal(size=(landmarks, dimensions)) * [3, 2, 1][:dimensions]
    return mean + rng.normal(0, noise, (count, landmarks, dimensions))


def scattered(shapes, rng):
    """The same shapes, each turned, scaled and moved."""
    count, _, dimensions = shapes.shape
    turns = np.linalg.qr(rng.normal(size=(count, dimensions, dimensions))).Q
    turns[..., 0] *= np.linalg.det(turns)[:, None]
    shifts = rng.normal(0, 50, (count, 1, dimensions))
    return shapes @ turns * rng.uniform(0.5, 2, (count, 1, 1)) + shifts


def distances(shapes):
    """Each specimen's distance from their arithmetic mean."""
    return np.linalg.norm((shapes - shapes.mean(axis=0)).reshape(len(shapes), -1), axis=1)


def real_landmarks(folder, name="landmarks.tps"):
    return Registry.installed().choose("reader", "tps").build().read(folder / name).coordinates


def geomorph_results(folder):
    """geomorph 4.1.0's results, under R 4.5.3, by entry."""
    entries = json.loads((folder / "reference.json").read_text())
    return {name: entry["result"] for name, entry in entries.items() if "result" in entry}
