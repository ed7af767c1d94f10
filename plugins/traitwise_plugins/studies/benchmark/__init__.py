"""``traitwise benchmark``: models over many data sets."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "benchmark",
            "Rank models over a suite of data sets, by error and time.",
            f"{__name__}.run:run",
            "Demšar J (2006). Statistical comparisons of classifiers over multiple data sets. "
            "Journal of Machine Learning Research 7: 1–30.",
            options=f"{__name__}.options:BenchmarkOptions",
            demo=f"{__name__}.options:demo",
            runs_folds=True,
        )
    ]
