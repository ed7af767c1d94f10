"""The audit study."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "audit",
            "Show how much accuracy each validation shortcut invents on a table.",
            f"{__name__}.run:run",
            options=f"{__name__}.options:AuditOptions",
            demo=f"{__name__}.demo:write_inputs",
            runs_folds=True,
        )
    ]
