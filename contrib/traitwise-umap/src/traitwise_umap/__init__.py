"""A UMAP morphospace."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_embeddings() -> list[Component]:
    return [
        Component(
            name="umap",
            summary="UMAP of Hamming distances, which keeps neighbours and not distances.",
            factory="traitwise_umap.embedding:Umap",
            citation="McInnes, Healy and Melville (2018). UMAP: uniform manifold approximation and "
            "projection for dimension reduction. arXiv:1802.03426.",
        )
    ]
