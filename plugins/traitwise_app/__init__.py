"""``traitwise app``: the studies in a browser. It knows no study, only what each one declares."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_commands() -> list[Component]:
    return [
        Component(
            "app", "Run the studies, or a saved model, in a browser.", f"{__name__}.command:main"
        )
    ]
