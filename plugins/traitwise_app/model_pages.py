"""A saved model as a form."""

import tempfile
import threading
from pathlib import Path
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue as Reply

import traitwise
from traitwise import InputError, Registry, events
from traitwise.report import Table
from traitwise.report.page import cell_text
from traitwise.study import find_study
from traitwise_app import wording
from traitwise_app.uploads import plain_name

_ONE_AT_A_TIME = threading.Lock()


def pages(model: Path, registry: Registry) -> Blueprint:
    """An app that is only the model's page. A file that is no model is refused at once."""
    traitwise.SavedModel.read(_file(model), registry)
    pages = Blueprint("pages", __name__)
    pages.add_url_rule("/", "home", lambda: respond(model, registry), methods=["GET", "POST"])
    return pages


def respond(model: Path, registry: Registry) -> Reply:
    """The page, or the answer for one animal, a pasted table or a file."""
    path = _file(model)
    if request.method == "GET":
        saved = traitwise.SavedModel.read(path, registry)
        study = find_study(registry, saved.study)
        inputs = traitwise.load(study.inputs)(saved) if study.inputs else []
        return render_template(
            "model.html", name=path.name, saved=saved, inputs=inputs, cell=cell_text
        )
    if "many" not in request.args:
        if values := {name: text.strip() for name, text in request.form.items() if text.strip()}:
            return _answer(path, registry, set=values)
        return {"mistakes": {"": "Fill in at least one value."}}
    pasted, file = request.form.get("table", ""), request.files.get("file")
    if bool(pasted.strip()) == bool(file):
        return {"mistakes": {"": "Either paste them or choose a file."}}
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, plain_name(file.filename or "") if file else "the pasted text")
        table.write_bytes(file.read() if file else pasted.encode())
        return _answer(path, registry, table=table)


def _file(model: Path) -> Path:
    return model / "model.traitwise" if model.is_dir() else model


def _answer(model: Path, registry: Registry, **given: Any) -> Reply:
    def plain(text: str) -> str:
        table = given.get("table")
        return wording.without_flags(text.replace(str(table), table.name) if table else text)

    try:
        with _ONE_AT_A_TIME, events.listening(lambda event: None):
            result = traitwise.apply(model, **given, registry=registry)  # type: ignore[call-arg]
    except InputError as error:
        named = [name for name in given.get("set", ()) if name in str(error)]
        return {"mistakes": {max(named, key=len, default=""): plain(str(error))}}
    blocks = [block for section in result.make_report().sections for block in section.blocks]
    return {
        "answer": render_template(
            "answer.html",
            cell=cell_text,
            verdicts=result.verdicts,
            findings=list(map(plain, result.provenance.findings)),
            blocks=[block for block in blocks if isinstance(block, Table | str)],
            downloads={stem: traitwise.csv_text(table) for stem, table in result.tables.items()},
        )
    }
