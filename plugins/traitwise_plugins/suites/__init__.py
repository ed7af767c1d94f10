"""Sets of prediction tasks, for ``benchmark``."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_suites() -> list[Component]:
    return [
        Component(
            "simulated",
            "Ten simulated scenarios of signal, curves and gaps.",
            f"{__name__}.simulated:simulated_suite",
        )
    ]
