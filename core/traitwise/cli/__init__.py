"""The ``traitwise`` command."""

import io
import sys
from collections.abc import Sequence

from traitwise.errors import InputError
from traitwise.process import dedicate


def program() -> int:
    """`main` in a process of its own, which need not tidy up after itself."""
    dedicate()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Output that is redirected under a Windows code page has no λ or δ.
        sys.stdout.reconfigure(errors="backslashreplace")
    return main()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for a user's mistake."""
    try:
        # Imported here, so that a Ctrl-C during start-up is caught too.
        from traitwise.cli.commands import dispatch

        return dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except InputError as error:
        print(f"traitwise: {error}", file=sys.stderr)
    except BrokenPipeError:
        return 0
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"traitwise: {place}{error.strerror or error}; nothing was saved.", file=sys.stderr)
    except KeyboardInterrupt:
        print("traitwise: interrupted.", file=sys.stderr)
        return 130
    return 2
