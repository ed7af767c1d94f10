"""The pages that take files to results."""

import tempfile
import zipfile
from typing import Any

from flask import (
    Blueprint,
    abort,
    make_response,
    render_template,
    request,
    send_file,
    send_from_directory,
    url_for,
)
from flask.typing import ResponseReturnValue as Reply

from traitwise import InputError, Registry, Study
from traitwise_app import guards, model_pages, wording
from traitwise_app.forms import Form, as_texts
from traitwise_app.runs import Run, Runs
from traitwise_app.uploads import Uploads

_MOST_NAMES_SHOWN = 200
#: In seconds. The app waits and not the page, so that a run's end is shown at once.
_BETWEEN_UPDATES = 0.4


def pages(registry: Registry, uploads: Uploads, runs: Runs) -> Blueprint:
    """Pages answer in HTML. A form answers in JSON: where to ``go``, or what to show."""
    pages = Blueprint("pages", __name__)
    studies = {
        entry.component.name: entry.component
        for entry in registry.entries("study")
        if isinstance(entry.component, Study)
    }

    def form_of(name: str) -> Form:
        return Form(studies.get(name) or abort(404, "There is no such study."), registry, uploads)

    def run_of(id: str) -> Run:
        try:
            return runs[id]
        except KeyError:
            abort(404, "There is no such run.")

    @pages.get("/")
    def home() -> Reply:
        return render_template(
            "home.html", studies=studies.values(), runs=runs.all(), folder=runs.folder.parent
        )

    @pages.get("/files")
    def files() -> Reply:
        return render_template("files.html", readings=list(map(uploads.reading, uploads.names())))

    @pages.post("/files")
    def add_files() -> Reply:
        sent = [(file.filename or "", file.stream) for file in request.files.getlist("file")]
        try:
            if folder := request.form.get("folder"):
                return {"added": [uploads.add_folder(folder, sent)]}
            return {"added": [uploads.add(name, stream) for name, stream in sent]}
        except InputError as error:
            return {"mistakes": {"": wording.without_flags(str(error))}}

    @pages.post("/files/remove")
    def remove_file() -> Reply:
        uploads.remove(request.form["name"])
        return {"go": url_for(".home")}

    @pages.get("/studies/<name>")
    def study(name: str) -> Reply:
        form, mistakes = form_of(name), {}
        values = form.suggested()
        if "after" in request.args:
            earlier = run_of(request.args["after"])
            values = {name: field.default for name, field in form.fields.items()}
            values |= {k: as_texts(v) for k, v in (earlier.request["options"] or {}).items()}
            if earlier.state == "refused":
                mistakes = _placed(
                    earlier.outcome["error"], earlier.outcome["option"], form, values
                )
        return render_template("study.html", form=form, values=values, mistakes=mistakes)

    @pages.post("/studies/<name>/review")
    def review(name: str) -> Reply:
        form = form_of(name)
        given = form.given(request.form)
        mistakes = {key: text for key, text in form.mistakes(given).items() if key in given}
        sound = {key: value for key, value in given.items() if key not in mistakes}
        columns = (column for each in form.readings(sound) for column in each.columns)
        suggestions = data.suggestions if (data := form.species_file(sound)) else ()
        return {
            "command": form.command(given),
            "mistakes": mistakes,
            "findings": {
                key: render_template("findings.html", sentences=sentences)
                for key, sentences in form.findings(sound).items()
            },
            "columns": list(dict.fromkeys(columns)),
            "names": render_template("names.html", suggestions=suggestions, most=_MOST_NAMES_SHOWN),
        }

    @pages.post("/studies/<name>/names")
    def settle_names(name: str) -> Reply:
        return {"added": as_texts(form_of(name).settled(request.form).get("synonyms"))}

    @pages.post("/studies/<name>")
    def start(name: str) -> Reply:
        form = form_of(name)
        if mistakes := form.mistakes(form.given(request.form)):
            return {"mistakes": mistakes}
        given = form.settled(request.form)
        inputs = [uploads.path(file) for files in form.files(given).values() for file in files]
        return {"go": url_for(".run", id=runs.start(name, given, form.command(given), inputs))}

    @pages.post("/studies/<name>/demo")
    def demo(name: str) -> Reply:
        name = form_of(name).study.name
        return {"go": url_for(".run", id=runs.start(name, None, f"traitwise demo {name}", []))}

    @pages.get("/runs/<id>")
    def run(id: str) -> Reply:
        return render_template("run.html", run=run_of(id))

    @pages.get("/runs/<id>/progress")
    def progress(id: str) -> Reply:
        runs.wait(id, _BETWEEN_UPDATES)
        run = run_of(id)
        if run.state == "running":
            return {"progress": render_template("progress.html", run=run)}
        if run.state == "refused" and run.request["options"] is not None:
            return {"go": url_for(".study", name=run.request["study"], after=id)}
        return {"go": url_for(".run", id=id)}

    @pages.post("/runs/<id>/cancel")
    def cancel(id: str) -> Reply:
        runs.cancel(run_of(id))
        return {"go": url_for(".run", id=id)}

    @pages.post("/runs/<id>/delete")
    def delete(id: str) -> Reply:
        runs.delete(run_of(id))
        return {"go": url_for(".home")}

    @pages.get("/runs/<id>/results/<name>")
    def result(id: str, name: str) -> Reply:
        results = run_of(id).results
        if name == "report.html" and (results / name).is_file():
            response = make_response(
                wording.page_without_flags((results / name).read_text("utf-8"))
            )
        else:
            response = send_from_directory(results, name, as_attachment=True)
        response.headers["Content-Security-Policy"] = guards.RESULTS
        return response

    @pages.route("/runs/<id>/model", methods=["GET", "POST"])
    def model(id: str) -> Reply:
        return model_pages.respond(run_of(id).results, registry)

    @pages.get("/runs/<id>/everything.zip")
    def everything(id: str) -> Reply:
        run, file = run_of(id), tempfile.TemporaryFile()  # noqa: SIM115, as the response closes it
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in sorted([*run.results.rglob("*"), *run.folder.glob("inputs/**/*")]):
                archive.write(path, path.relative_to(run.folder))
        file.seek(0)
        return send_file(file, as_attachment=True, download_name=f"{run.request['study']}-{id}.zip")

    return pages


def _placed(error: str, option: str | None, form: Form, values: dict[str, Any]) -> dict[str, str]:
    """A study's error, beside the option that it names or whose value it quotes, or on top."""
    quoted = (
        name for name, texts in values.items() if any(len(t) > 3 and t in error for t in texts)
    )
    if "--drop-unmatched" in error and "drop_unmatched" in form.fields:
        option = "drop_unmatched"
    elif option not in form.fields:
        option = wording.option_named(error, form.fields) or next(quoted, None)
    return {option or "": wording.beside(error, option)}
