"""Messages for people who never see a command line."""

import re
from collections.abc import Collection

_FLAG = re.compile(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)")
_POINTER_TO_HELP = re.compile(r"; see traitwise [\w-]+ --help")
#: In a report all text is escaped, so a sentence runs from its tag to the next "<".
_SENTENCE = re.compile(r"<(?:p|li|figcaption)>[^<]+")


def label(option: str) -> str:
    """What a form calls an option."""
    return re.sub("[-_]", " ", option).capitalize()


def without_flags(message: str) -> str:
    """A message that names options as the form does."""
    return _FLAG.sub(lambda flag: f"“{label(flag[1])}”", _POINTER_TO_HELP.sub("", message))


def page_without_flags(page: str) -> str:
    """The same for the sentences of a report. Its tables, which hold the user's text, are kept."""
    return _SENTENCE.sub(lambda sentence: without_flags(sentence[0]), page)


def beside(message: str, option: str | None) -> str:
    """A message as it reads beside its own field, which it need not name."""
    prefix, _, rest = message.partition(": ")
    if option and rest and prefix.lstrip("-").replace("-", "_").lower() == option:
        message = rest[0].upper() + rest[1:]
    return without_flags(message)


def option_named(message: str, options: Collection[str]) -> str | None:
    """The first of some options that a message names."""
    named = (flag.replace("-", "_") for flag in _FLAG.findall(message))
    return next((name for name in named if name in options), None)
