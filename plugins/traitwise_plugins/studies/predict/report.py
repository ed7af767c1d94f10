"""What ``predict`` says of its result: in the terminal, and around each part of the report."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from traitwise import listing
from traitwise.report import Report, Section, Table
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.predict.part import UNKNOWN, Part, Tables

_HOLDS_DATA = "The saved model, model.traitwise, contains the training data."


def verdicts(task: Task, parts: Sequence[Part]) -> list[str]:
    """A sentence or two for each target, and then what else a user must know."""
    by_target = [sentence for part in parts for sentence in _verdicts(part)]
    return [*by_target, *_left_with_gaps(task), _HOLDS_DATA]


def report(task: Task, parts: Sequence[Part], tables: Tables) -> Report:
    described = [part.describe(tables) for part in parts]
    return Report(
        f"Predicting {listing(task.targets, 3)}",
        [*(section for sections, _ in described for section in sections), _kinds(task)],
        " ".join(methods for _, methods in described),
        overview=[_overview(parts), *_left_with_gaps(task)],
    )


def _verdicts(part: Part) -> Iterator[str]:
    for trait, lines in part.accuracy.groupby("trait", sort=False):
        is_unknown, outcomes = lines["verdict"] == UNKNOWN, []
        for line in lines[~is_unknown].itertuples():
            scores = part.in_words(line)
            outcomes.append(
                line.verdict + _where(part, [line.case]) + f" ({scores})" * bool(scores)
            )
        count, unknown = lines["gaps"].sum(), lines[is_unknown]
        done = f"{count:,} gap{'s' * int(count != 1)} filled" if count else "No gaps to fill"
        if unchecked := unknown["gaps"].sum():
            done += f", {unchecked:,} of them{_where(part, unknown['case'])} with {UNKNOWN}"
        yield f"{trait}: {'; '.join(outcomes) or 'too few values to judge'}. {done}."


def _where(part: Part, cases: Iterable[str]) -> str:
    return f" in {listing(cases)}" if part.task.has_species or part.task.copies.repeated else ""


def _left_with_gaps(task: Task) -> Iterator[str]:
    """A sentence that names the categories that were not filled, if there are any."""
    frame, kinds = task.table.frame, task.kinds
    used = [name for name in task.table.categorical if name in kinds and kinds[name].states]
    if left := [name for name in used if name not in task.targets and frame[name].hasnans]:
        yield f"Text columns left with gaps: {listing(left, 20)}. --targets all fills them too."


def _overview(parts: Sequence[Part]) -> Table:
    """A line for each trait, and a column for each kind of gap."""
    lines = []
    for part in parts:
        for trait, own in part.accuracy.groupby("trait", sort=False):
            line = {"trait": trait, "gaps": own["gaps"].sum()}
            for each in own.itertuples():
                words = each.verdict.removeprefix("predicted "), part.in_words(each)
                line[_where(part, [each.case]).strip() or "verdict"] = ": ".join(
                    filter(None, words)
                )
            lines.append(line)
    caption = (
        "How well the gaps were predicted, judged on measured values that were hidden in the same "
        f"way. {_HOLDS_DATA}"
    )
    return Table(pd.DataFrame(lines).fillna(""), caption)


def _kinds(task: Task) -> Section:
    lines = [
        (name, task.kinds.name(name), task.scale(name), listing(task.kinds[name].states, 12))
        for name in task.targets
    ]
    table = pd.DataFrame(lines, columns=["trait", "kind", "modelled as", "states"])
    caption = "Every estimate, limit and draw is a value of this kind. --kinds overrules it."
    return Section("Kinds of trait", [Table(table.loc[:, (table != "").any()], caption)])
