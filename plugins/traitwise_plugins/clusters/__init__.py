"""Ways to run folds on other machines."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_clusters() -> list[Component]:
    return [Component("dask", "A running Dask cluster.", f"{__name__}.dask:DaskCluster")]
