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


def pages(model: Path, registry: Registry) -> Blueprint:
    """A page that applies the model to one animal, or to a pasted table."""
    pages, one_at_a_time = Blueprint("pages", __name__), threading.Lock()
    path = model / "model.traitwise" if model.is_dir() else model
    saved = traitwise.SavedModel.read(path, registry)
    study = find_study(registry, saved.study)
    inputs = traitwise.load(study.inputs)(saved) if study.inputs else []
    pages.add_app_template_filter(cell_text, "cell")

    @pages.get("/")
    def home() -> Reply:
        return render_template("model.html", name=path.name, saved=saved, inputs=inputs)

    @pages.post("/animal")
    def animal() -> Reply:
        values = {each.name: request.form.get(each.name, "").strip() for each in inputs}
        if not any(values.values()):
            return {"mistakes": {"": "Fill in at least one value."}}
        return answer(set={name: value for name, value in values.items() if value})

    @pages.post("/table")
    def table() -> Reply:
        with tempfile.TemporaryDirectory() as folder:
            pasted = Path(folder, "pasted.txt")
            pasted.write_text(request.form["table"], encoding="utf-8", newline="")
            return answer(table=pasted)

    def answer(**given: Any) -> Reply:
        def plain(text: str) -> str:
            named = text.replace(str(given["table"]), "The table") if "table" in given else text
            return wording.without_flags(named)

        try:
            with one_at_a_time, events.listening(lambda event: None):
                result = traitwise.apply(path, **given, registry=registry)  # type: ignore[call-arg]
        except InputError as error:
            named = (name for name in given.get("set", ()) if name in str(error))
            return {"mistakes": {next(named, ""): plain(str(error))}}
        blocks = [block for section in result.make_report().sections for block in section.blocks]
        return {
            "answer": render_template(
                "answer.html",
                verdicts=result.verdicts,
                findings=list(map(plain, result.provenance.findings)),
                blocks=[block for block in blocks if isinstance(block, Table | str)],
                downloads={stem: traitwise.csv_text(t) for stem, t in result.tables.items()},
            )
        }

    return pages
