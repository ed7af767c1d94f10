"""A plugin file with a study of slow folds, each of which logs where it ran."""

import os
import time
from functools import partial
from pathlib import Path
from typing import Annotated

import attrs
import numpy as np
import pandas as pd

import traitwise
from traitwise import option
from traitwise.report import Report


@attrs.frozen
class SlowOptions(traitwise.Options):
    folds: Annotated[int, option.Integer("How many.")] = 40
    scheduler: Annotated[str | None, option.Text("A cluster.", local=True)] = None


def fold(data, number):
    time.sleep(float(os.environ.get("FOLD_SECONDS", 0)))
    with Path(os.environ["FOLD_LOG"]).open("a") as log:
        print(number, os.getpid(), file=log)
    return float(np.random.default_rng(number).choice(data["x"], 50).mean())


def run(options, context):
    data = pd.DataFrame({"x": np.random.default_rng(options.seed).normal(size=100)})
    means = context.run_folds(partial(fold, data), range(options.folds), "Folds")
    tables = {"means": pd.DataFrame({"mean": means})}
    return traitwise.Result(tables, {}, ["Done."], lambda: Report("Slow", [], "Sleeping."))


@traitwise.hookimpl
def traitwise_studies():
    return [traitwise.Study("slow", "Sleeps.", run, options=SlowOptions)]
