"""Integration, modularity, signal and superimposition beside geomorph, on simulated data.

Both sides start from data in memory and use 999 resamples. Integration and modularity go through
``traitwise.integrate`` with its defaults, which also fit λ and branch rates, and find K and all
the axes.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import traitwise
from tests.benchmarks.harness import Comparison, process, r_seconds, r_text, seconds
from traitwise import Shapes, phylo
from traitwise_methods.comparative import blomberg_k
from traitwise_methods.morphometrics.superimposition import rotations
from traitwise_plugins.transformers.landmarks.procrustes import Procrustes

INTEGRATION = [(18, 22), (128, 30), (500, 60), (1000, 60), (2000, 60), (3000, 60)]
WIDE = [(100, 1500), (100, 3000), (500, 600)]
QUIET = "print.progress=FALSE"


def comparisons():
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in (integration, modularity, signal, superimposition, whole_process):
            yield from part(folder, rng)


def integration(folder, rng):
    for tips, traits in INTEGRATION + WIDE:
        tree, values = evolved(tips, traits, rng)
        table, blocks = as_table(tree, values)
        ours = seconds(partial(traitwise.integrate, table, blocks, tree))
        half = traits // 2
        call = f"phylo.integration(Y[,1:{half}], Y[,-(1:{half})], tree, {QUIET})"
        theirs = geomorph(folder, values, tree, call, repeats=3 if values.size < 5000 else 1)
        what = f"integration, {tips:,} species × {traits:,} traits"
        yield Comparison(what, ours, "geomorph", theirs, 30 if tips == 2000 else 4)


def modularity(folder, rng):
    sizes = [(40, 12, 2, False), (500, 50, 3, False), (18, 11, 2, True), (500, 50, 3, True)]
    for count, landmarks, dimensions, on_tree in sizes:
        tree = phylo.pure_birth(count, rng)
        points = specimens(count, landmarks, dimensions, rng)
        numbers = np.arange(1, landmarks + 1)
        blocks = pd.DataFrame({"landmark": numbers, "block": numbers > landmarks // 2})
        shapes, given = Shapes(points, tree.tip_names), tree if on_tree else None
        ours = seconds(partial(traitwise.integrate, shapes, blocks, given, statistic="cr"))
        groups = f"1 + (1:{landmarks} > {landmarks // 2})"
        call = f"phylo.modularity(A, {groups}, tree" if on_tree else f"modularity.test(A, {groups}"
        aligned = Procrustes().fit_transform(points)
        theirs = geomorph(folder, aligned, tree, f"{call}, {QUIET})")
        what = f"CR, {count} × {landmarks} landmarks{', on a tree' if on_tree else ''}"
        yield Comparison(what, ours, "geomorph", theirs, 10)


def signal(folder, rng):
    for tips, resamples in [(128, 999), (500, 999), (1000, 999), (2000, 9)]:
        tree, values = evolved(tips, 30, rng)
        ours = seconds(partial(blomberg_k, values, tree, 999, rng))
        call = f"physignal(Y, tree, iter={resamples})"
        theirs = geomorph(folder, values, tree, call, repeats=3 if tips < 200 else 1)
        note = "" if resamples == 999 else f"geomorph with {resamples} resamples"
        yield Comparison(f"K, {tips:,} species × 30 traits", ours, "geomorph", theirs, 10, note)


def superimposition(folder, rng):
    for count, landmarks, target in [(67, 25, 2), (1000, 50, 5), (5000, 100, 5)]:
        points = specimens(count, landmarks, 3, rng)
        ours = seconds(partial(Procrustes().fit_transform, points))
        theirs = geomorph(folder, points, None, f"gpagen(A, {QUIET})", repeats=3)
        what = f"Procrustes, {count:,} × {landmarks} landmarks"
        yield Comparison(what, ours, "geomorph", theirs, target)
    points, curves = specimens(200, 100, 3, rng), np.arange(21, 100)[:, None] + [-1, 0, 1]
    for criterion, flag in [("bending-energy", "FALSE"), ("procrustes-distance", "TRUE")]:
        ours = seconds(
            partial(Procrustes(sliders=curves, slide_by=criterion).fit_transform, points)
        )
        call = f"gpagen(A, curves=outer(21:99, -1:1, '+'), ProcD={flag}, {QUIET})"
        theirs = geomorph(folder, points, None, call)
        what, note = f"sliding by {criterion}, 200 × 100 landmarks", "5 passes; geomorph up to 9"
        yield Comparison(what, ours, "geomorph", theirs, 3, note)


def whole_process(folder, rng):
    for tips, traits in [(18, 22), (20_000, 60)]:
        tree, values = evolved(tips, traits, rng)
        table, blocks = as_table(tree, values)
        table.to_csv(folder / "traits.csv", index=False)
        blocks.to_csv(folder / "blocks.csv", index=False)
        (folder / "tree.nwk").write_text(tree.to_text())
        command = "integrate traits.csv --blocks blocks.csv --tree tree.nwk --out out --overwrite"
        _, cpu, megabytes = process(sys.executable, "-m", "traitwise", *command.split(), cwd=folder)
        what = f"the command with its report, {tips:,} species × {traits} traits"
        yield Comparison(what, cpu, note=f"peak {megabytes:,.0f} MB")


def evolved(tips, traits, rng):
    tree = phylo.pure_birth(tips, rng)
    steps = rng.normal(size=(tree.n_nodes, traits)) * np.sqrt(tree.lengths)[:, None]
    return tree, phylo.sum_down(tree, steps)[tree.tips]


def as_table(tree, values):
    traits = [f"trait_{number}" for number in range(values.shape[1])]
    table = pd.DataFrame(values, pd.Index(tree.tip_names, name="species"), traits).reset_index()
    return table, pd.DataFrame({"trait": traits, "block": np.repeat(["A", "B"], len(traits) // 2)})


def specimens(count, landmarks, dimensions, rng):
    """Noisy copies of a random walk, each turned and moved."""
    mean = rng.normal(size=(landmarks, dimensions)).cumsum(axis=0)
    points = mean + rng.normal(0, 0.2, (count, landmarks, dimensions))
    turns = rotations(rng.normal(size=(count, dimensions, dimensions)))
    return points @ turns + rng.normal(size=(count, 1, dimensions))


def geomorph(folder, values, tree, call, repeats=1):
    """Time a call on ``Y`` (rows), ``A`` (the same as landmarks) and ``tree``."""
    np.ascontiguousarray(values).tofile(folder / "values")
    setup = [
        f"Y <- readBin({r_text(folder / 'values')}, 'double', {values.size})",
        f"Y <- matrix(Y, {len(values)}, byrow=TRUE)",
    ]
    if tree is not None:
        (folder / "tree.nwk").write_text(tree.to_text())
        setup += [
            f"tree <- read.tree({r_text(folder / 'tree.nwk')}); rownames(Y) <- tree$tip.label"
        ]
    if values.ndim == 3:
        setup += [f"A <- arrayspecs(Y, {values.shape[1]}, {values.shape[2]})"]
    return r_seconds(["ape", "geomorph"], "\n".join(setup), call, repeats)
