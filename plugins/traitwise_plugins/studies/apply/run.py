"""Hand a saved model to the study that made it."""

from pathlib import Path

from traitwise import Context, InputError, Result, SavedModel, Study, load
from traitwise_plugins.studies.apply.options import ApplyOptions


def run(options: ApplyOptions, context: Context) -> Result:
    if (options.table is None) == (not options.set):
        raise InputError("Give either a table of new specimens or --set NAME=VALUE for one.")
    if not isinstance(options.model, Path):
        raise InputError("apply takes the path of a saved model; save the result first.")
    path = options.model / "model.traitwise" if options.model.is_dir() else options.model
    if options.out is not None and Path(options.out).resolve() == options.model.resolve():
        raise InputError(f"{options.out} holds the model itself; choose another --out.")
    saved = SavedModel.read(path, context.registry)
    study = context.registry.find("study", saved.study).component
    if not isinstance(study, Study) or study.apply is None:
        raise InputError(f"{path} is from {saved.study}, whose results cannot be applied.")
    if saved.format == 1:
        context.note(
            "The model was saved by an earlier traitwise. It is fitted again with today's "
            "methods, so its answers may differ a little."
        )
    result: Result = load(study.apply)(saved, options, context)
    return result
