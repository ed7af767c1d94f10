"""geomorph's results for the analyses of ``shape``, and ours laid out in the same way.

``python -m tests.support.geomorph_shape`` rewrites the made-up case in tests/plugins/shape, and
prints the largest relative difference of each result on the real sets.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import traitwise
from tests.benchmarks.harness import RSCRIPT, SHARED
from tests.support.landmarks import scattered
from traitwise import Shapes, phylo
from traitwise_methods import morphometrics

CASE = Path(__file__).parents[1] / "plugins" / "shape" / "geomorph"

SCRIPT = """
suppressMessages({library(geomorph); library(RRPP); library(ape); library(jsonlite)})
given <- fromJSON(commandArgs(TRUE)[1]); quiet <- function(f, ...) f(..., print.progress=FALSE)
A <- readland.tps(given$landmarks, specID="ID", warnmsg=FALSE); d <- read.csv(given$specimens)
g <- gpagen(A, tol=1e-15, max.iter=50, print.progress=FALSE); Y <- g$coords
out <- list(versions=list(R=format(getRversion()), geomorph=format(packageVersion("geomorph")),
  RRPP=format(packageVersion("RRPP"))))
tree <- if (!is.null(given$tree)) read.tree(given$tree)
if (is.null(given$pairs)) {
  group <- setNames(factor(d[[given$group]]), d$id)
  # With more coordinates than species, procD.pgls's sums of squares depend on the rows' order.
  frame <- geomorph.data.frame(Y=prcomp(two.d.array(Y), tol=1e-9)$x, size=log(g$Csize), group=group)
  fit <- if (is.null(tree)) procD.lm(Y ~ size + group, data=frame, print.progress=FALSE) else
    procD.pgls(Y ~ size + group, tree, data=frame, print.progress=FALSE)
  terms <- fit$aov.table[1:2, ]
  out$scores <- abs(unname(gm.prcomp(Y)$x[, 1:3]))
  out$sum_of_squares <- terms$SS; out$r2 <- terms$Rsq; out$f <- terms$F; out$effect_size <- terms$Z
  out$distances <- summary(pairwise(fit, groups=group))$summary.table$d
  out$disparity <- unname(morphol.disparity(Y ~ group, groups=group, data=frame, iter=9,
    print.progress=FALSE)$Procrustes.var)
} else {
  table <- bilat.symmetry(g, ind=d$individual, replicate=d$replicate, object.sym=TRUE, iter=9,
    land.pairs=as.matrix(read.csv(given$pairs)), print.progress=FALSE)$shape.anova
  out$symmetry <- c(table$Df[1:4], table$SS[1:4], table$F[1:3])
}
if (!is.null(tree)) {
  out$phylogenetic_scores <- abs(unname(gm.prcomp(Y, tree, GLS=TRUE)$x[, 1:3]))
  out$rates <- unname(quiet(compare.evol.rates, Y, tree, group, iter=9)$sigma.d.gp)
  blocks <- read.csv(given$blocks)[[2]]
  by_block <- quiet(compare.multi.evol.rates, Y, blocks, tree, iter=9)
  out$block_rates <- sort(unname(by_block$sigma.d.gp))
}
cat(toJSON(out, digits=I(10), auto_unbox=TRUE))
"""


def theirs(options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "peer.R").write_text(SCRIPT)
        command = [RSCRIPT, Path(folder, "peer.R"), json.dumps(options, default=str)]
        return json.loads(subprocess.check_output(command, text=True).splitlines()[-1])


def ours(options):
    """Under geomorph's assumptions: Brownian motion, and sizes as they stand."""
    if "pairs" in options:
        # geomorph aligns and projects the specimens once before it adds their mirror images.
        table = traitwise.shape(**options, transform="procrustes").symmetry
        return {"symmetry": [*table["df"], *table["sum_of_squares"], *table["f"][:3]]}
    formula = f"shape ~ size + {options['group']}"
    result = traitwise.shape(**options, formula=formula, evolution="brownian", odd_sizes="keep")
    found = {name: result.terms[name] for name in ("sum_of_squares", "r2", "f", "effect_size")}
    found["scores"] = result.scores[["PC1", "PC2", "PC3"]].abs()
    found["distances"] = result.pairwise["distance"]
    found["disparity"] = result.disparity["disparity"]
    if "tree" in options:
        files = {name: options[name] for name in ("landmarks", "tree")}
        scores = traitwise.shape(**files, components="phylogenetic").scores
        found["phylogenetic_scores"] = scores[["PC1", "PC2", "PC3"]].abs()
        found["rates"] = result.rates["rate"]
        found["block_rates"] = sorted(result.block_rates["rate"])
    return found


def differences(found, expected):
    """Relative to the largest value for scores, and to each value otherwise; absolute for Z."""
    gaps = {}
    for name, values in found.items():
        reference = np.array(expected[name])
        scale = 1 if name == "effect_size" else reference.max() if "scores" in name else reference
        gaps[name] = np.abs((np.asarray(values) - reference) / scale).max()
    return gaps


def made_up_cases():
    files = {"landmarks": CASE / "landmarks.tps", "specimens": CASE / "specimens.csv"}
    grouped = {"group": "diet", "individual": "none"}
    on_tree = {"tree": CASE / "tree.nwk", "blocks": CASE / "blocks.csv"}
    return {
        "no tree": files | grouped,
        "tree": files | grouped | on_tree,
        "symmetry": files | {"pairs": CASE / "pairs.csv"},
    }


def write_made_up_case():
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(18, rng)
    mean = [[-2, 0], [2, 0], [-3, 4], [3, 4], [0, 9], [0, -1]]
    points = mean + phylo.brownian(tree, 0.1 * np.eye(12), rng).reshape(18, 6, 2)
    table = {"id": tree.tip_names, "diet": rng.permutation([*"abc"] * 6)}
    table |= {"individual": np.arange(18) // 2 + 1, "replicate": np.arange(18) % 2 + 1}
    CASE.mkdir(exist_ok=True, parents=True)
    shapes = Shapes((scattered(points, rng) + 300).round(3), tree.tip_names)
    (CASE / "landmarks.tps").write_text(shapes.to_text())
    pd.DataFrame(table).to_csv(CASE / "specimens.csv", index=False)
    (CASE / "tree.nwk").write_text(tree.to_text())
    (CASE / "pairs.csv").write_text("left,right\n1,2\n3,4\n")
    (CASE / "blocks.csv").write_text("landmark,block\n1,a\n2,a\n3,b\n4,b\n5,b\n6,b\n")
    results = {name: theirs(options) for name, options in made_up_cases().items()}
    (CASE / "results.json").write_text(json.dumps(results) + "\n")


def real_cases(scratch):
    """The lizards' pairs are the landmarks that their mean's mirror image puts together."""
    groups = {"plethodon": "site", "pupfish": "population", "apes": "genus", "brains": "sex"}
    groups |= {"plethodon18": "elevation", "plethodon42": "elevation"}
    groups |= {"turtles76": "half", "lizards": None}
    for name, group in groups.items():
        folder = SHARED / "shapes" / name
        options = {"landmarks": folder / "landmarks.tps", "specimens": scratch / "specimens.csv"}
        table = pd.read_csv(folder / "specimens.csv")
        if group == "half":
            table = table[["id"]].assign(half=np.where(table["clade"] < "P", "a", "b"))
        table.to_csv(options["specimens"], index=False)
        if group is None:
            mean = morphometrics.procrustes(traitwise.read_shapes(options["landmarks"])).mean
            partner = np.linalg.norm(mean[:, None] * [1, -1] - mean, axis=2).argmin(axis=1)
            pairs = [(a + 1, b + 1) for a, b in enumerate(partner) if a < b]
            pd.DataFrame(pairs, columns=["left", "right"]).to_csv(
                scratch / "pairs.csv", index=False
            )
        if (folder / "tree.nwk").exists():
            options |= {"tree": folder / "tree.nwk", "blocks": folder / "partition.csv"}
        yield name, options | ({"group": group} if group else {"pairs": scratch / "pairs.csv"})


if __name__ == "__main__":
    write_made_up_case()
    with tempfile.TemporaryDirectory() as scratch:
        for name, options in real_cases(Path(scratch)):
            gaps = differences(ours(options), theirs(options))
            print(name, *(f"{key} {gap:.1e}" for key, gap in gaps.items()), sep="; ", flush=True)
