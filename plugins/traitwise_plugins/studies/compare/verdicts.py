"""What a comparison shows, and no more."""

from collections.abc import Iterator, Mapping

import pandas as pd

from traitwise import listing
from traitwise_plugins.evaluation.states import BASELINE

#: The columns by which numbers and categories are ranked, and what they are called.
SCORES = {"r2": "R²", "skill": "Brier skill"}
_GUESSES = {"r2": "the training mean", "skill": "the states' shares"}


def best_first(scored: pd.DataFrame, score: str) -> list[str]:
    """The models, by their mean rank over the traits and splitters."""
    ranks = scored.groupby(["trait", "splitter"])[score].rank(ascending=False)
    return list(ranks.groupby(scored.model, sort=False).mean().sort_values(kind="stable").index)


def clear_leaders(differences: pd.DataFrame, score: str) -> dict[tuple[str, str], str]:
    """By trait and splitter, the model whose lead over every other has an interval above zero."""
    leaders = {}
    for key, pairs in differences.groupby(["trait", "splitter"], sort=False):
        best = pairs.model.iloc[0]
        if (pairs[f"{score}_lower"][pairs.model == best] > 0).all():
            leaders[key] = best
    return leaders


def verdicts(tables: Mapping[str, pd.DataFrame], score: str) -> Iterator[str]:
    """A sentence for each trait and splitter of the tables, which may be none."""
    if not tables:
        return
    leaders = clear_leaders(tables["differences"], score)
    scored = tables["metrics"].query("status == 'ok'")
    for key, rows in scored[scored.model != BASELINE].groupby(["trait", "splitter"], sort=False):
        ranked = rows.sort_values(score, ascending=False, kind="stable")
        yield "{} under {}: {}.".format(*key, _outcome(ranked, score, key in leaders))


def failures(failed: pd.DataFrame) -> Iterator[str]:
    """A sentence for each way in which a model failed."""
    for (model, error), rows in failed.groupby(["model", "error"], sort=False):
        yield f"{model} failed under {listing(rows.splitter.unique())}: {error}"


def _outcome(ranked: pd.DataFrame, score: str, is_clear: bool) -> str:
    best, name = ranked.iloc[0], SCORES[score]
    value, lower, upper = best[[score, f"{score}_lower", f"{score}_upper"]]
    stated = f"{name} {value:z.2f}, 95% interval {lower:z.2f} to {upper:z.2f}"
    if not best.skill > 0:
        return f"no model does better than {_GUESSES[score]} (at most {name} {value:z.2f})"
    if len(ranked) == 1:
        return f"{best.model} has {stated}"
    if is_clear and lower > 0:
        return f"{best.model} is best ({stated})"
    if lower > 0:
        return f"no model is clearly ahead ({name} {ranked[score].min():z.2f} to {value:z.2f})"
    return f"too uncertain to rank the models (the highest has {stated})"
