"""The rules of the roles that learn from rows: regressors, classifiers, transformers, imputers."""

import inspect
from collections.abc import Callable
from typing import Any

import attrs
import cloudpickle
import numpy as np
import pandas as pd
from sklearn.base import clone

from traitwise import contracts
from traitwise.data.arrays import Floats
from traitwise.data.tree import Tree
from traitwise.testing.assignment import corrects_size, removes_effect, sweep
from traitwise.testing.general import protocol
from traitwise.testing.rules import (
    Rule,
    Subject,
    close,
    expect,
    expect_finite,
    harmless,
    repeatable,
    rule,
)
from traitwise.testing.samples import sample

_TRAINING_ROWS = 70


@attrs.frozen(eq=False)
class Trial:
    """Training rows with their answers, and new rows, some of species that training lacks."""

    known: pd.DataFrame
    answers: Any
    new: pd.DataFrame

    def changed(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Trial":
        return Trial(change(self.known), self.answers, change(self.new))


def _trial(role: str) -> Trial:
    data = sample()
    traits, answers = data.traits, data.target
    if role == "meta_regressor":
        traits = (traits - traits.mean()).iloc[:, :3] * 5 + answers[:, None]
    if role == "imputer":
        traits = _with_gaps(traits.iloc[:, :4])
    if role == "classifier":
        answers = np.array(["low", "middle", "high"])[answers.argsort().argsort() // 30]
    order = np.argsort(traits.index.isin(data.tree.tip_names[::10]), kind="stable")
    known, new = order[:_TRAINING_ROWS], order[_TRAINING_ROWS:]
    return Trial(traits.iloc[known], answers[known], traits.iloc[new])


def _with_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    rows, columns = np.indices(frame.shape)
    return frame.mask((rows + 3 * columns) % (2 * frame.shape[1] + 1) == 0)


def _with_category(frame: pd.DataFrame) -> pd.DataFrame:
    levels = ["female", "male"] if len(frame) == _TRAINING_ROWS else ["male", "juvenile"]
    return frame.assign(sex=np.resize(levels, len(frame)))


def _method(subject: Subject) -> str:
    role = subject.choice.role
    if role.endswith("regressor"):
        return "predict"
    return "predict_proba" if role == "classifier" else "transform"


def _fit(subject: Subject, trial: Trial, estimator: Any = None) -> Any:
    estimator = subject.build() if estimator is None else estimator
    answers = None if subject.choice.role == "imputer" else trial.answers.copy()
    fitted = estimator.fit(subject.given(trial.known), answers)
    expect(fitted is estimator, "fit did not return self")
    return fitted


def _ask(subject: Subject, fitted: Any, rows: pd.DataFrame) -> Floats:
    output = getattr(fitted, _method(subject))(subject.given(rows))
    if isinstance(output, pd.DataFrame):
        output = output.select_dtypes("number")
    return np.asarray(output, dtype=float)


def _run(subject: Subject, trial: Trial | None = None, estimator: Any = None) -> Floats:
    trial = trial or _trial(subject.choice.role)
    return _ask(subject, _fit(subject, trial, estimator), trial.new)


def _expect_sound(subject: Subject, trial: Trial, estimator: Any = None) -> None:
    role, count = subject.choice.role, len(trial.new)
    fitted = _fit(subject, trial, estimator)
    output, what = _ask(subject, fitted, trial.new), f"the result of {_method(subject)}"
    numbers = trial.new.select_dtypes("number").to_numpy()
    if role == "transformer":
        expect(output.ndim == 2, f"{what} has shape {output.shape}, not rows by columns")
        # A transformer that accepts gaps may pass them on.
        checked = np.nan_to_num(output) if np.isnan(numbers).any() else output
        expect_finite(checked, (count, output.shape[1]), what)
    elif role == "imputer":
        expect_finite(output, numbers.shape, what)
        measured = ~np.isnan(numbers)
        expect((output == numbers)[measured].all(), "transform changed measured cells")
    elif role == "classifier":
        expect_finite(output, (count, 3), what)
        expect(close(output.sum(axis=1), np.ones(count)), "probabilities do not sum to 1")
        expect(output.min() >= 0, "a probability is negative")
        expect(set(fitted.classes_) == set(trial.answers), "classes_ is not the training labels")
        predicted = fitted.predict(subject.given(trial.new))
        expect(set(predicted) <= set(trial.answers), "predict gave labels that it never saw")
    else:
        expect_finite(output, (count,), what)


@rule(
    "shapes",
    "return self from fit, and then finite numbers, a row for each row given, as the role's "
    "protocol in traitwise.contracts says. X is a numeric matrix; for a DataFrame indexed by "
    'species, declare needs={"species"}.',
    essential=True,
)
def shapes(subject: Subject) -> None:
    _expect_sound(subject, _trial(subject.choice.role))


def _calls(subject: Subject) -> list[tuple[Callable[..., Any], tuple[Any, ...]]]:
    trial, estimator = _trial(subject.choice.role), subject.build()
    answers = None if subject.choice.role == "imputer" else trial.answers
    return [
        (estimator.fit, (subject.given(trial.known), answers)),
        (getattr(estimator, _method(subject)), (subject.given(trial.new),)),
    ]


@rule(
    "fresh in every fold",
    "extend sklearn.base.BaseEstimator, store each parameter unchanged under its own name in "
    "__init__, and let fit replace all that an earlier fit learned.",
)
def fresh(subject: Subject) -> None:
    trial = _trial(subject.choice.role)
    reused = _fit(subject, trial.changed(lambda frame: frame[::-1] * 2), clone(subject.build()))
    expect(close(_run(subject, trial, reused), _run(subject)), "an earlier fit affects a later one")
    cloudpickle.dumps(reused)


@rule(
    "new rows stand alone",
    "learn means, scales and the like in fit, and work out each new row from those and itself.",
)
def stand_alone(subject: Subject) -> None:
    trial = _trial(subject.choice.role)
    fitted = _fit(subject, trial)
    whole = _ask(subject, fitted, trial.new)
    backwards = _ask(subject, fitted, trial.new[::-1])[::-1]
    expect(close(whole, backwards), f"{_method(subject)} depends on the order of the new rows")
    # An imputer may let new individuals of one species inform each other.
    if subject.choice.role != "imputer":
        alone = _ask(subject, fitted, trial.new[:1])
        expect(close(whole[:1], alone), "a row's result depends on the other new rows")


@rule(
    "row order",
    "treat the training rows as a set: do not use their positions, or take the first or last few.",
)
def row_order(subject: Subject) -> None:
    trial = _trial(subject.choice.role)
    order = np.argsort(trial.known.iloc[:, 0].to_numpy())

    def result(rows: Any, seed: int = 0) -> Floats:
        ordered = Trial(trial.known.iloc[rows], trial.answers[rows], trial.new)
        output = _run(subject, ordered, subject.build(random_state=seed))
        if subject.choice.role == "transformer":  # Its axes may turn or flip.
            output = np.linalg.norm(output[:, None] - output, axis=2)
        return output

    rising, falling = result(order), result(order[::-1])
    change, allowed = (rising - falling).std(), 0.02 * rising.std(axis=0).mean() + 1e-9
    change = max(change, abs((rising - falling).mean()))
    if change > allowed and "random_state" in subject.component.parameters():
        # A random method draws other rows, so it may change as much as another seed changes it.
        allowed += 3 * (rising - result(order, seed=1)).std()
    expect(change <= allowed, "the result changed when the training rows were reversed")


@rule(
    "accepts missing values",
    'handle NaN in fit and afterwards, or remove "missing" from accepts so that gaps are imputed.',
    applies=lambda s: "missing" in s.component.accepts and s.choice.role != "imputer",
)
def accepts_missing(subject: Subject) -> None:
    _expect_sound(subject, _trial(subject.choice.role).changed(_with_gaps))


@rule(
    "accepts categories",
    'handle text columns, with levels that fit never saw, or remove "categories" from accepts.',
    applies=lambda subject: "categories" in subject.component.accepts,
)
def accepts_categories(subject: Subject) -> None:
    _expect_sound(subject, _trial(subject.choice.role).changed(_with_category))


@rule(
    "uses the tree",
    'find each row\'s tip with tree.locate(X.index), or remove "tree" from needs.',
    applies=lambda subject: "tree" in subject.component.needs,
)
def uses_tree(subject: Subject) -> None:
    other = sample(seed=1).tree
    other = Tree(other.parents, other.lengths, other.tip_names[1::2] + other.tip_names[::2])
    usual, moved = _run(subject), _run(subject, estimator=subject.build(tree=other))
    expect(not close(usual, moved), "another tree gave the same result")


@rule(
    "species outside the tree",
    "tree.locate gives -1 for a species that the tree lacks; treat it as having no relatives.",
    applies=lambda subject: subject.component.needs,
)
def strangers(subject: Subject) -> None:
    trial = _trial(subject.choice.role)
    names = {trial.known.index[0]: "Not in the tree", trial.new.index[-1]: "Nor is this"}
    _expect_sound(subject, trial.changed(lambda frame: frame.rename(index=names)))


@rule(
    "grid",
    "list in the grid only parameters of the estimator, with values that it can be fitted with.",
    applies=lambda subject: subject.component.grid,
)
def grid(subject: Subject) -> None:
    for end in (0, -1):
        settings = {name: values[end] for name, values in subject.component.grid.items()}
        _expect_sound(subject, _trial(subject.choice.role), subject.build().set_params(**settings))


@rule(
    "standard deviations",
    "with return_std=True, return the usual predictions and a positive deviation for each.",
    applies=lambda subject: "return_std" in inspect.signature(subject.build().predict).parameters,
)
def deviations(subject: Subject) -> None:
    trial = _trial(subject.choice.role)
    means, spreads = _fit(subject, trial).predict(subject.given(trial.new), return_std=True)
    expect(close(means, _run(subject)), "return_std changed the predictions")
    expect_finite(spreads, (len(trial.new),), "the standard deviation")
    expect(np.min(spreads) > 0, "a standard deviation is not positive")


@rule(
    "a grid at once",
    "make each column of predict_grid what fit and predict give under that setting.",
    capability="predict_grid",
)
def grid_at_once(subject: Subject) -> None:
    trial, tried = _trial(subject.choice.role), subject.component.grid
    settings = [{}, *({name: values[end] for name, values in tried.items()} for end in (0, -1))]
    known, new = subject.given(trial.known), subject.given(trial.new)
    at_once = subject.build().predict_grid(known, trial.answers, new, settings)
    in_turn = [_run(subject, trial, subject.build().set_params(**each)) for each in settings]
    expect(close(at_once, np.column_stack(in_turn)), "predict_grid differs from separate fits")


@rule(
    "error out of bag",
    "judge each row only by parts of the model that were not fitted to it.",
    capability="out_of_bag_error",
)
def out_of_bag(subject: Subject) -> None:
    trial = _trial(subject.choice.role)
    noise = np.random.default_rng(0).standard_normal(len(trial.known))
    share = subject.build().out_of_bag_error(subject.given(trial.known), noise) / noise.var()
    expect(0.7 < share < 3, f"on pure noise its squared error is {share:.2f} of the variance")


@rule(
    "expected gaps",
    "let expecting skip only the work that gaps of the other kind would need.",
    capability="expecting",
)
def expected_gaps(subject: Subject) -> None:
    trial = _trial(subject.choice.role)
    usual, gaps = _run(subject), trial.new.isna().to_numpy()
    counts = pd.concat([trial.known, trial.new]).groupby(level=0).count()
    in_unmeasured = counts.loc[trial.new.index].to_numpy() == 0
    for kind in (False, True):
        told = _run(subject, estimator=subject.build().expecting(unmeasured_species=kind))
        cells = gaps & (in_unmeasured == kind)
        expect(
            close(told[cells], usual[cells]), "expecting changed the answers that it was told of"
        )


@rule("states", "implement traitwise.contracts.PredictStates.", capability="predict_states")
def states(subject: Subject) -> None:
    traits = sample().traits
    table = traits.assign(side=np.where(traits["x1"] > traits["x1"].median(), "left", "right"))
    found = subject.build().fit(table[:70]).predict_states(table[70:].assign(side=None), "side")
    expect(set(found) == {"left", "right"}, "its columns are not the states")
    expect(close(found.sum(axis=1), np.ones(20)), "the probabilities do not sum to 1")


@rule(
    "one trait at a time",
    "make complete_trait give the same numbers as complete.",
    capability="complete_trait",
)
def one_trait(subject: Subject) -> None:
    trial = _trial(subject.choice.role)
    fitted = _fit(subject, trial)
    for name, whole in zip(
        trial.new, np.transpose(fitted.complete(trial.new), (2, 0, 1)), strict=True
    ):
        alone = np.array(fitted.complete_trait(trial.new, name))
        expect(close(alone, whole), f"complete_trait differs from complete for {name}")


@rule(
    "proper draws",
    "yield whole tables that keep the measured cells, and scatter as complete's deviations say.",
    capability="draws",
)
def proper_draws(subject: Subject) -> None:
    trial = _trial(subject.choice.role)
    fitted, gaps = _fit(subject, trial), trial.known.isna().to_numpy()
    (means, spreads), stream = fitted.complete(), fitted.draws(np.random.default_rng(0))
    departures = np.array([next(stream) for _ in range(10)]) - means
    expect(not departures[:, ~gaps].any(), "a draw changed measured cells")
    size = np.sqrt(np.mean((departures[:, gaps] / spreads[gaps]) ** 2))
    expect(0.7 < size < 2, f"the draws scatter {size:.2f} times as widely as complete says")


@rule(
    "known errors",
    "give less weight to a value with a large standard error, or remove errors from fit.",
    applies=lambda subject: "errors" in inspect.signature(subject.build().fit).parameters,
)
def known_errors(subject: Subject) -> None:
    known = _trial(subject.choice.role).known
    spoilt = np.arange(len(known))[:, None] % 3 == 0
    errors = (known * 0).fillna(0) + spoilt * 5 * known.std().to_numpy()
    noisy = known + errors * np.random.default_rng(0).standard_normal(known.shape)
    clean = subject.build().fit(known).complete()[0]
    untold, told = (
        np.abs(subject.build().fit(noisy, errors=given).complete()[0] - clean)[known.isna()].mean()
        for given in (None, errors)
    )
    expect(told < untold, "standard errors did not make noisy values count for less")


@rule("layers", "implement traitwise.contracts.Layers.", capability="fit_bases")
def layers(subject: Subject) -> None:
    trial, stack = _trial(subject.choice.role), subject.build()
    X, groups = subject.given(trial.known), np.arange(len(trial.known))
    outputs = [base.predict(X) for base in stack.fit_bases(X, trial.answers, groups)]
    meta = stack.fit_meta(X, trial.answers, groups, outputs)
    expect_finite(meta.predict(stack.meta_input(X, outputs)), (len(X),), "the meta layer's result")


def _rules(kind: type, *optional: Rule) -> list[Rule]:
    return [
        *(protocol(kind), shapes, repeatable(_run), harmless(_calls), fresh, stand_alone),
        *(row_order, accepts_missing, accepts_categories, uses_tree, strangers, grid, *optional),
    ]


RULES = {
    "imputer": _rules(
        contracts.Imputer, expected_gaps, states, one_trait, proper_draws, known_errors
    ),
    "regressor": _rules(contracts.Regressor, deviations, grid_at_once, out_of_bag, layers),
    "meta_regressor": _rules(contracts.Regressor, deviations, grid_at_once, out_of_bag, layers),
    "classifier": _rules(contracts.Classifier, sweep),
    "transformer": _rules(contracts.Transformer, corrects_size, removes_effect),
}
