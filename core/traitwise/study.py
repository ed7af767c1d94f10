"""Running a study, for the Python call, the command, a study file and a demo alike."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import attrs

from traitwise.components import Study, load
from traitwise.context import Context
from traitwise.errors import InputError
from traitwise.names import find_name, listing
from traitwise.options import Options, declared
from traitwise.process import is_dedicated
from traitwise.registry import Registry
from traitwise.report.folder import refuse_unusable
from traitwise.result import Result
from traitwise.study_file import Provenance, StudyFile, digest
from traitwise.suggestions import (
    UnmatchedNames,
    advice,
    synonyms_stems,
    synonyms_table,
    write_synonyms,
)


def find_study(registry: Registry, name: str) -> Study:
    """The study of a name."""
    return cast(Study, registry.find("study", name).component)


def run_study(
    name: str,
    given: Mapping[str, Any],
    registry: Registry | None = None,
    findings: Sequence[str] = (),
    simulated: bool = False,
) -> Result:
    """Run a study with the options given, and save it if they name a folder."""
    registry = registry or _registry_for(given)
    study = find_study(registry, name)
    options = _make_options(registry, study, given)
    if options.out is not None:
        refuse_unusable(Path(options.out), options.overwrite)
    context = Context(options, registry, used=[study])
    context.note(*findings)
    digests = {path: digest(path) for path in options.inputs()}
    with context.cleanup:
        if study.runs_folds and is_dedicated():
            context.runner.warm_up()
        result: Result = _with_synonyms(study, context)
        provenance = Provenance(name, options, digests, context.findings, context.used, simulated)
        is_simulated = simulated or bool(result.summary.get("simulated"))
        summary = result.summary | {"findings": context.findings, "simulated": is_simulated}
        result = attrs.evolve(result, summary=summary, provenance=provenance)
        if options.out is not None:
            result.save(options.out, options.overwrite, context)
    return result


def _with_synonyms(study: Study, context: Context) -> Result:
    """A study's result, with a table of its unmatched names, which is saved if they stop it."""
    try:
        result: Result = load(study.factory)(context.options, context)
    except UnmatchedNames as error:
        table, out = synonyms_table(context.findings, error.suggestions), context.options.out
        if table is None or out is None:
            raise
        # The folder of the result stays free for the next try.
        said = write_synonyms(table, Path(out).expanduser().parent)
        raise UnmatchedNames(f"{error} {said}".strip(), error.suggestions) from None
    if (table := synonyms_table(context.findings)) is None:
        return result
    # The file that was passed back may lie in the folder that is being written again.
    taken = {path.name for path in context.options.inputs()}
    stem = next(name for name in synonyms_stems() if f"{name}.csv" not in taken)
    context.note(advice(f"the result's {stem}.csv"))
    return attrs.evolve(result, tables={**result.tables, stem: table})


def run(study_file: str | Path, **given: Any) -> Result:
    """Repeat the study in a ``study.toml``. Options given here win over those in the file."""
    file = StudyFile.read(Path(study_file))
    if "study" not in file.document:
        raise InputError(f'{study_file} names no study; start it with study = "predict".')
    registry = _registry_for(given)
    study = find_study(registry, file.document["study"])
    changed = file.changed_inputs()
    findings = [f"Changed since the study first ran: {listing(changed)}."] if changed else []
    options = file.options(load(study.options)) | given
    return run_study(study.name, options, registry, findings, file.document.get("simulated", False))


def run_demo(name: str, given: Mapping[str, Any]) -> Result:
    """Simulate a study's inputs and run it; the inputs are saved beside the output."""
    registry = _registry_for(given)
    studies = [cast(Study, entry.component) for entry in registry.entries("study")]
    demos = {study.name: study.demo for study in studies if study.demo}
    name = find_name(name, demos, "demo")
    with tempfile.TemporaryDirectory() as folder:
        seed = Options(seed=given.get("seed", 0)).seed
        options = load(demos[name])(Path(folder), seed)
        return run_study(name, {**options, **given}, registry, simulated=True)


def _registry_for(given: Mapping[str, Any]) -> Registry:
    return Registry.installed(map(Path, Options(plugin=given.get("plugin", ())).plugin))


def _make_options(registry: Registry, study: Study, given: Mapping[str, Any]) -> Options:
    options_class: type[Options] = load(study.options)
    fields = {field.name: field for field in declared(options_class)}
    values = {find_name(key, fields, f"{study.name} option"): v for key, v in given.items()}
    if values.get("preset"):
        preset = StudyFile.read(registry.choose("preset", str(values["preset"])).build())
        if (meant_for := preset.document.get("study", study.name)) != study.name:
            raise InputError(f"The preset {values['preset']!r} is for {meant_for}; run that study.")
        values = preset.options(options_class) | values
    if absent := [f.flag for f in fields.values() if f.required and f.name not in values]:
        raise InputError(
            f"{study.name} needs {listing(absent)}; see traitwise {study.name} --help."
        )
    return options_class(**values)
