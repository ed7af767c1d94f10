"""Starting the app."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import attrs
import platformdirs
from flask import Flask
from werkzeug.serving import make_server

from traitwise import InputError, Options, Registry, option
from traitwise.cli.parser import Parser
from traitwise.options import declared
from traitwise_app import guards, model_pages, study_pages, wording
from traitwise_app.runs import Runs
from traitwise_app.uploads import Uploads

_LOOPBACK = "127.0.0.1"


@attrs.frozen
class AppOptions(Options):
    """Where the app listens, and what it shows."""

    model: Annotated[
        Path | None, option.File("A model.traitwise to show as a form.", positional=True)
    ] = None
    port: Annotated[int, option.Integer("The port; 0 is any that is free.", 0, 65535)] = 0
    browser: Annotated[bool, option.Flag("Open the page in a browser.")] = True
    folder: Annotated[
        Path | None, option.Location("Keep files and runs here, not in your data folder.")
    ] = None


def main(arguments: Sequence[str]) -> int:
    """Print the app's address, and serve it until interrupted."""
    unused = {field.name for field in declared(Options)} - {"plugin", "jobs"}
    fields = [field for field in declared(AppOptions) if field.name not in unused]
    options = AppOptions(**Parser("app", "Open traitwise in a browser.", fields).given(arguments))
    token = secrets.token_urlsafe(24)
    app = create_app(options, token)
    try:
        listening = socket.create_server((_LOOPBACK, options.port))
    except OSError:
        raise InputError(f"Port {options.port} is not free; give another --port.") from None
    # Its log would print the token with every request.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with listening, suppress(KeyboardInterrupt):
        server = make_server(_LOOPBACK, 0, app, threaded=True, fd=listening.fileno())
        address = f"http://{_LOOPBACK}:{listening.getsockname()[1]}/{token}/"
        print(
            address, "Only this computer can open it. Press Ctrl-C to stop.", sep="\n", flush=True
        )
        if options.browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
    return 0


def create_app(options: AppOptions, token: str) -> Flask:
    """The app, all of whose addresses start with the token."""
    app = Flask(__package__, static_url_path=f"/{token}/static")
    app.jinja_env.filters["plain"] = wording.without_flags
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    guards.protect(app, token)
    registry = Registry.installed(map(Path, options.plugin))
    if options.model is not None:
        pages = model_pages.pages(options.model, registry)
    else:
        folder = Path(options.folder or platformdirs.user_data_path("traitwise", False)).resolve()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            raise InputError(f"Files cannot be kept in {folder}; give another --folder.") from None
        local = {
            "plugin": [str(Path(file).resolve()) for file in options.plugin],
            "jobs": options.jobs,
        }
        uploads = Uploads(folder / "files", local["plugin"])
        threading.Thread(target=uploads.load_readers, args=[registry], daemon=True).start()
        pages = study_pages.pages(registry, uploads, Runs(folder / "runs", local))
    app.register_blueprint(pages, url_prefix=f"/{token}")
    return app
