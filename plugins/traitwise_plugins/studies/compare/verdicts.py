"""What a comparison shows, and no more."""

from collections.abc import Iterator, Mapping

import pandas as pd

from traitwise import listing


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


def verdicts(tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    """A sentence for each trait and splitter, and for each failure."""
    metrics, leaders = tables["metrics"], clear_leaders(tables["differences"], "r2")
    for key, rows in metrics.query("status == 'ok'").groupby(["trait", "splitter"], sort=False):
        yield "{} under {}: {}.".format(*key, _outcome(rows.sort_values("rmse"), key in leaders))
    failed = metrics.query("status == 'failed'")
    for (model, error), rows in failed.groupby(["model", "error"], sort=False):
        yield f"{model} failed under {listing(rows.splitter.unique())}: {error}"


def _outcome(ranked: pd.DataFrame, is_clear: bool) -> str:
    best, worst = ranked.iloc[0], ranked.iloc[-1]
    score = f"R² {best.r2:z.2f}, 95% interval {best.r2_lower:z.2f} to {best.r2_upper:z.2f}"
    if not best.skill > 0:
        return f"no model does better than the training mean (at most R² {best.r2:z.2f})"
    if len(ranked) == 1:
        return f"{best.model} has {score}"
    if is_clear and best.r2_lower > 0:
        return f"{best.model} is best ({score})"
    if best.r2_lower > 0:
        return f"no model is clearly ahead (R² {worst.r2:z.2f} to {best.r2:z.2f})"
    return f"too uncertain to rank the models (the highest has {score})"
