"""Keeping the app to the one person who started it."""

import secrets

from flask import Flask, Response, abort, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from traitwise import InputError
from traitwise_app.wording import without_flags

MOST_UPLOAD_BYTES = 500 * 10**6
_MOST_FORM_BYTES, _MOST_FORM_PARTS = 20 * 10**6, 20_000
_OWN_PAGES = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
#: A result holds users' text and plugins' scripts, so it gets an origin of its own.
RESULTS = "sandbox allow-scripts allow-downloads; frame-ancestors 'self'"


def protect(app: Flask, token: str) -> None:
    """Refuse requests without the token, for another host or from another site."""
    app.config["MAX_CONTENT_LENGTH"] = MOST_UPLOAD_BYTES
    app.config["MAX_FORM_MEMORY_SIZE"] = _MOST_FORM_BYTES
    app.config["MAX_FORM_PARTS"] = _MOST_FORM_PARTS

    @app.before_request
    def admit() -> None:
        # Any port will do, as an ssh tunnel may change it.
        if request.host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            abort(403, "The app answers only at 127.0.0.1.")
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "The app takes no requests from other sites.")
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            abort(403, "Use the whole address that traitwise printed; it changes at each start.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", _OWN_PAGES)
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.errorhandler(InputError)
    def mistake(error: InputError) -> ResponseReturnValue:
        return _text(without_flags(str(error)), 400)

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> ResponseReturnValue:
        if isinstance(error, RequestEntityTooLarge):
            return _text(f"That is more than the limit of {MOST_UPLOAD_BYTES // 10**6} MB.", 413)
        return _text(error.description or error.name, error.code or 500)


def _text(sentence: str, status: int) -> Response:
    return Response(sentence, status, mimetype="text/plain")
