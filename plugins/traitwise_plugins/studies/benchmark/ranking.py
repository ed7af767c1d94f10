"""From the lines of every task to the standing of the models."""

from collections.abc import Iterator, Mapping
from typing import Self

import attrs
import pandas as pd

from traitwise import listing
from traitwise_methods import learning


@attrs.frozen(eq=False)
class Ranking:
    """How the models stand at predicting numbers, or at predicting categories.

    Attributes:
        errors: Tasks × models: the mean relative error over a task's traits and splitters.
    """

    predicts: str
    errors: pd.DataFrame
    ranks: pd.DataFrame
    ratios: pd.DataFrame

    @classmethod
    def of(
        cls, predicts: str, metrics: pd.DataFrame, recorded: Mapping[str, Mapping[str, float]]
    ) -> Self:
        """A method that is recorded in only some tasks gets ratios, but no rank."""
        lines = metrics.pivot(index=["task", "trait", "splitter"], columns="model")
        lines = lines["relative_error"][metrics["model"].unique()].dropna(how="all")
        own = lines.groupby("task").mean(skipna=False)
        own = own.loc[[task for task in metrics["task"].unique() if task in own.index]]
        others = pd.DataFrame([recorded[task] for task in own.index], own.index)
        others.columns = [f"{name} (recorded)" if name in own else name for name in others]
        errors = pd.concat([own, others], axis=1)
        ranked = errors[[*own, *others.dropna(axis="columns")]]
        about = _by_model(metrics).reindex(ranked.columns)
        about.insert(0, "relative_error", ranked.mean())
        ranks = learning.mean_ranks(ranked).join(about, on="model")
        return cls(predicts, errors, ranks, learning.paired_ratios(errors))

    def tables(self) -> dict[str, pd.DataFrame]:
        """This ranking's lines of each file."""
        tasks = self.errors.rename_axis(columns="model").stack().rename("relative_error")
        found = {"ranks": self.ranks, "ratios": self.ratios, "tasks": tasks.dropna().reset_index()}
        return {name: table.assign(predicts=self.predicts) for name, table in found.items()}

    def verdicts(self) -> Iterator[str]:
        """Who leads, and by how much."""
        first, count = self.ranks.iloc[0], len(self.errors)
        over = f"over {count} task{'s' * (count > 1)} of {self.predicts}"
        if self.errors.shape[1] == 1:
            yield f"{first.model} has a relative error of {first.relative_error:.2f} {over}."
            return
        own = self.ratios[(self.ratios["model"] == first.model) & (self.ratios["tasks"] > 0)]
        close = list(own["other"][~(own["upper"] < 1)] if len(own) else self.ranks["model"][1:])
        standing = (
            f"but is not clearly ahead of {listing(close)}"
            if close
            else "and is clearly ahead of every other model"
        )
        yield f"{first.model} has the best mean rank {over} ({first.mean_rank:.2f}), {standing}."
        places = self.ranks.set_index("model")["mean_rank"].map(" (mean rank {:.2f})".format)
        for pair in own.sort_values("ratio", ascending=False).itertuples():
            interval = f" (95% interval {pair.lower:.2f} to {pair.upper:.2f})" * (pair.tasks > 1)
            yield (
                f"Against {pair.other}{places.get(pair.other, '')}, it has {pair.ratio:.2f} of the "
                f"error{interval}, and wins {pair.wins} of {pair.tasks}."
            )


def _by_model(metrics: pd.DataFrame) -> pd.DataFrame:
    """Each task counts once. The median time is spared the first task's loading of code."""
    worked = metrics.query("status == 'ok'").groupby(["model", "task"])
    means = worked[["coverage", "accuracy", "confidence"]].mean().groupby("model").mean()
    seconds = worked["seconds"].sum().groupby("model").median()
    failed = metrics["task"].where(metrics["status"] != "ok").groupby(metrics["model"]).nunique()
    return pd.concat([means, seconds, failed.rename("failed_tasks")], axis=1)
