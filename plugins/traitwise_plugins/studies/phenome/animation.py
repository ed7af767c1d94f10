"""The morphospace filling up through time: with a slider for the report, and as a GIF."""

from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup
from PIL import Image, ImageDraw, ImageFont

from traitwise import Floats
from traitwise.report import INK
from traitwise_plugins.studies.drawing.colours import VIRIDIS
from traitwise_plugins.studies.phenome.ages import Ages

_WIDTH, _HEIGHT, _MARGIN, _FRAMES = 720, 480, 34, 40
_WHITE, _LINE, _INK = range(len(VIRIDIS), len(VIRIDIS) + 3)


def _pixels(points: pd.DataFrame) -> Floats:
    """The points on the page, with both axes at one scale."""
    places = points[["x", "y"]].to_numpy() * [1, -1]
    low, high, page = places.min(axis=0), places.max(axis=0), np.array([_WIDTH, _HEIGHT])
    reach = ((high - low) / (page - 2 * _MARGIN)).max() or 1
    return np.asarray((places - (low + high) / 2) / reach + page / 2)


def _radius(points: pd.DataFrame) -> float:
    return float(np.clip(100 / len(points) ** 0.5, 1, 4))


def slider(points: pd.DataFrame, ages: Ages) -> Markup:
    """A canvas and the script that draws on it. It holds numbers only, and no user's text."""
    loader = jinja2.PackageLoader("traitwise_plugins.studies.phenome", ".")
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("slider.html")
    height = float(points.time.max())
    x, y = _pixels(points).round(1).T.tolist()
    data = {
        "x": x,
        "y": y,
        "time": (points.time / height).round(4).tolist(),
        "previous": (points.previous - 1).tolist(),
        "colours": VIRIDIS,
        "radius": _radius(points),
        "height": height,
        "rootAge": ages.root,
    }
    return Markup(template.render(data=data, label=ages.label, width=_WIDTH, height=_HEIGHT))


def write_gif(points: pd.DataFrame, ages: Ages, path: Path) -> None:
    """A looping film in which each phenotype appears at its time."""
    places, height, radius = _pixels(points), points.time.max(), _radius(points)
    shares, previous = points.time.to_numpy() / height, points.previous.to_numpy() - 1
    image = Image.new("P", (_WIDTH, _HEIGHT), _WHITE)
    image.putpalette(bytes.fromhex("".join([*VIRIDIS, "#ffffff", "#c8cdd2", INK]).replace("#", "")))
    pen, font, frames = ImageDraw.Draw(image), ImageFont.load_default(15), []
    due = np.ceil(shares * _FRAMES)
    for frame in range(_FRAMES + 1):
        new = np.flatnonzero(due == frame)
        for at in new[previous[new] >= 0]:
            pen.line([*places[previous[at]], *places[at]], _LINE)
        for at in new:
            box = [*(places[at] - radius), *(places[at] + radius)]
            pen.ellipse(box, int(shares[at] * (len(VIRIDIS) - 1)))
        frames.append(image.copy())
        caption = ages.in_words(ages.youngest + height * (1 - frame / _FRAMES))
        ImageDraw.Draw(frames[-1]).text((10, 6), caption, _INK, font)
    durations = [120] * _FRAMES + [2000]
    frames[0].save(
        path,
        "GIF",
        save_all=True,
        append_images=frames[1:],
        duration=durations,
        loop=0,
        optimize=False,
    )
