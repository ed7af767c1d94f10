"""A small and a large simulated job for every study, and the same job as a peer's R script."""

from pathlib import Path

import attrs
import numpy as np
import pandas as pd

from tests.support import regressions
from traitwise import Shapes, phylo
from traitwise_methods.markov.simulation import equal_rates
from traitwise_plugins.studies.compare.demo import simulate as simulate_species
from traitwise_plugins.studies.predict.simulation import simulate_lizards

SEED = 2027


@attrs.frozen
class Job:
    """A study of the files in a folder. ``peers`` maps R packages to a script that does the job."""

    study: str
    size: str
    data: str
    options: dict
    peers: dict = attrs.Factory(dict)

    def arguments(self):
        flags = [
            f"--{name}={each}"
            for name, value in self.options.items()
            for each in (value if isinstance(value, list) else [value])
        ]
        return [self.study, self.data, *flags]


def predict(folder, species, rows):
    lizards = simulate_lizards(species, rows, SEED)
    size = f"{rows:,} rows of {species:,} species"
    columns = ["species", "svl", "mass", "head_length", "head_width", "femur", "bite_force"]
    _write(folder, lizards.tree, lizards.table[columns])
    read = 'd <- read.csv("table.csv"); d[-1] <- log(d[-1])\n'
    peers = {"missForest": read + 'write.csv(missForest(d[-1], num.threads=1)$ximp, "r.csv")'}
    if rows <= 500:
        fit = 'write.csv(phylopars(d, ape::read.tree("tree.nwk"))$ind_recon, "r.csv")'
        peers["Rphylopars"] = read + fit
    options = {"tree": "tree.nwk", "targets": "bite_force"}
    # missForest takes minutes on more rows than this.
    return Job("predict", size, "table.csv", options, peers if rows <= 4_000 else {})


def compare(folder, species, models=("ridge", "pls", "lightgbm")):
    table, tree = simulate_species(species, seed=SEED)
    _write(folder, tree, table.drop(columns="independent"))
    options = {"tree": "tree.nwk", "targets": "related", "model": list(models)}
    options["splitter"] = ["random", "clade", "phylo-buffer(level=strong)"]
    size = f"{species:,} species, {', '.join(models)}, 3 splitters"
    return Job("compare", size, "table.csv", options)


def audit(folder, rows):
    lizards = simulate_lizards(rows // 10, rows, SEED)
    _write(folder, lizards.tree, lizards.table[["species", "svl", "mass", "femur", "bite_force"]])
    return Job("audit", f"{rows:,} rows", "table.csv", {"targets": "bite_force"})


def benchmark(folder, species):
    size, options = f"10 tasks of {species} species, ridge and pls", {"model": ["ridge", "pls"]}
    return Job("benchmark", size, f"simulated(species={species})", options)


def integrate(folder, species, landmarks):
    rng = np.random.default_rng(SEED)
    tree = phylo.pure_birth(species, rng)
    changes = phylo.brownian(tree, 0.01 * np.eye(2 * landmarks), rng)
    _write_shapes(folder, changes, tree.tip_names, rng)
    numbers = np.arange(1, landmarks + 1)
    _write(folder, tree, pd.DataFrame({"landmark": numbers, "block": 1 + numbers % 2}))
    script = """A <- gpagen(readland.tps("shapes.tps", specID="ID"), print.progress=FALSE)$coords
        found <- phylo.integration(A, phy=ape::read.tree("tree.nwk"),
            partition.gp=read.csv("table.csv")$block, print.progress=FALSE)
        print(found); pdf("r.pdf"); plot(found)"""
    size, options = f"{species:,} species × {landmarks} landmarks", {"blocks": "table.csv"}
    return Job(
        "integrate", size, "shapes.tps", options | {"tree": "tree.nwk"}, {"geomorph": script}
    )


def assign(folder, specimens, landmarks):
    rng = np.random.default_rng(SEED)
    groups = rng.integers(3, size=specimens)
    changes = rng.normal(0, 0.1, (specimens, 2 * landmarks))
    changes += rng.normal(0, 0.04, (3, 2 * landmarks))[groups]
    ids = [f"s{number}" for number in range(specimens)]
    _write_shapes(folder, changes, ids, rng)
    names = np.where(np.arange(specimens) % 5, np.array(["north", "south", "west"])[groups], "")
    pd.DataFrame({"id": ids, "lineage": names}).to_csv(folder / "table.csv", index=False)
    script = """A <- gpagen(readland.tps("shapes.tps", specID="ID"), print.progress=FALSE)$coords
        g <- read.csv("table.csv")$lineage; known <- g != ""; X <- prcomp(two.d.array(A))$x
        fit <- function(k, ...) MASS::lda(X[known, 1:k, drop=FALSE], g[known], ...)
        errors <- sapply(1:min(sum(known) - 5, ncol(X) - 4),
            function(k) mean(fit(k, CV=TRUE)$class != g[known]))
        k <- which.min(errors); pdf("r.pdf"); plot(errors)
        write.csv(predict(fit(k), X[!known, 1:k, drop=FALSE])$posterior, "r.csv")"""
    size, options = f"{specimens:,} specimens × {landmarks} landmarks", {"group": "lineage"}
    options["specimens"] = "table.csv"
    return Job("assign", size, "shapes.tps", options, {"geomorph": script})


def phenome(folder, tips, characters):
    rng = np.random.default_rng(SEED)
    tree = phylo.pure_birth(tips, rng)
    states = equal_rates(tree, np.outer(tree.lengths, np.ones(characters)), 2, rng)
    matrix = pd.DataFrame(states, pd.Index(tree.tip_names, name="taxon")).add_prefix("C")
    _write(folder, tree, matrix.reset_index())
    script = """tree <- read.tree("tree.nwk"); d <- read.csv("table.csv", row.names=1)
        for (x in d) if (length(unique(x)) > 1)
            make.simmap(tree, setNames(factor(x), rownames(d)), "ER", 100, message=FALSE)"""
    size, peers = (
        f"{tips:,} tips × {characters} characters",
        {"phytools": script} if tips < 100 else {},
    )
    return Job("phenome", size, "table.csv", {"tree": "tree.nwk"}, peers)


def regress(folder, species, trees=1):
    table, tree, _ = regressions.brownian(np.random.default_rng(SEED), species, slope=0.5)
    _write(folder, tree, table)
    script = """d <- read.csv("table.csv", row.names=1)
        fit <- phylolm(y ~ x, d, read.tree("tree.nwk"), model="lambda")
        write.csv(coef(summary(fit)), "r.csv")
        pdf("r.pdf"); plot(y ~ x, d); abline(fit); plot(fit)"""
    options = {"tree": "tree.nwk", "formula": "y ~ x"}
    return Job(
        "regress", _write_sample(folder, tree, trees), "table.csv", options, {"phylolm": script}
    )


def ancestors(folder, species, trees=1):
    table, tree, _ = regressions.brownian(np.random.default_rng(SEED), species)
    if trees > 1:
        table["diet"] = pd.qcut(table["y"], 3, ["seeds", "fruit", "insects"])
    _write(folder, tree, table.drop(columns="y"))
    script = """tree <- read.tree("tree.nwk"); d <- read.csv("table.csv")
        x <- setNames(d$x, d$species)
        write.csv(with(fastAnc(tree, x, CI=TRUE), cbind(ace, CI95)), "r.csv")
        print(phylosig(tree, x, test=TRUE)); print(phylosig(tree, x, "lambda", test=TRUE))
        pdf("r.pdf"); contMap(tree, x)"""
    peers = {"phytools": script} if species <= 500 else {}
    return Job(
        "ancestors", _write_sample(folder, tree, trees), "table.csv", {"tree": "tree.nwk"}, peers
    )


def shape(folder, species, landmarks):
    rng = np.random.default_rng(SEED)
    tree = phylo.pure_birth(species, rng)
    changes = phylo.brownian(tree, 0.01 * np.eye(2 * landmarks), rng)
    _write_shapes(folder, changes, tree.tip_names, rng)
    diets = rng.choice(["seeds", "insects"], species)
    _write(folder, tree, pd.DataFrame({"id": tree.tip_names, "diet": diets}))
    script = """g <- gpagen(readland.tps("shapes.tps", specID="ID"), print.progress=FALSE)
        tree <- ape::read.tree("tree.nwk"); d <- read.csv("table.csv"); Y <- g$coords
        diet <- setNames(factor(d$diet), d$id)
        frame <- geomorph.data.frame(Y=Y, size=log(g$Csize), diet=diet)
        pca <- gm.prcomp(Y, tree); write.csv(pca$x, "r.csv"); pdf("r.pdf"); plot(pca, phylo=TRUE)
        fit <- procD.pgls(Y ~ size + diet, tree, data=frame, print.progress=FALSE)
        print(anova(fit)); print(compare.evol.rates(Y, tree, diet, print.progress=FALSE))
        print(morphol.disparity(Y ~ diet, groups=diet, data=frame, print.progress=FALSE))"""
    options = {"specimens": "table.csv", "tree": "tree.nwk", "group": "diet"}
    options["formula"] = "shape ~ size + diet"
    size = f"{species:,} species × {landmarks} landmarks"
    return Job("shape", size, "shapes.tps", options, {"geomorph": script} if species <= 500 else {})


def _write(folder, tree, table):
    Path(folder, "tree.nwk").write_text(tree.to_text())
    table.to_csv(folder / "table.csv", index=False)


def _write_sample(folder, tree, count):
    """Follow the tree with others whose branches are stretched, and give the job's size."""
    stretches = np.random.default_rng(SEED).lognormal(0, 0.2, (count - 1, tree.n_nodes))
    with Path(folder, "tree.nwk").open("a") as file:
        file.writelines(tree.with_lengths(tree.lengths * each).to_text() for each in stretches)
    return f"{tree.n_tips:,} species" + (f", {count:,} trees" if count > 1 else "")


def _write_shapes(folder, changes, ids, rng):
    points = (rng.uniform(5, 15, changes.shape[1]) + changes).reshape(len(ids), -1, 2)
    Path(folder, "shapes.tps").write_text(Shapes(points.round(5), ids).to_text())


#: The sizes of each study's jobs, the small one first.
JOBS = {
    predict: [(40, 400), (400, 4_000), (4_000, 40_000)],
    compare: [(200,), (2_000,)],
    audit: [(200,), (600,)],
    benchmark: [(60,), (600,)],
    regress: [(100,), (10_000,)],
    ancestors: [(100,), (5_000,)],
    shape: [(60, 16), (1_000, 50)],
    integrate: [(60, 16), (2_000, 30)],
    assign: [(70, 20), (700, 40)],
    phenome: [(50, 10), (200, 40)],
}
