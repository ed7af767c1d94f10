"""A study's form, from its options class; and its options, from the form."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
from werkzeug.datastructures import MultiDict

from traitwise import InputError, Registry, Study, TableOptions, load, option
from traitwise.options import Declared, Options, declared
from traitwise_app import wording
from traitwise_app.uploads import Reading, Uploads, settled_names

#: Shown at once, in a study that marks no option as usual.
_FIRST_FEW = 5
_PATH_LIKE = re.compile(r"[/\\~:]|\.\.")
_WIDGETS = {
    **dict.fromkeys([option.FileOrName, option.OneOf], "choice"),
    **dict.fromkeys([option.Column, option.Columns], "column"),
    option.File: "file",
    option.Component: "component",
    option.Flag: "flag",
}
#: What an option of one of these names takes, in any study.
_HOLDS = {
    "tree": "Trees",
    "model": "SavedModel",
    "landmarks": "Shapes",
    "characters": "Characters",
    "table": "TraitTable",
}
#: The inputs in which unmatched names are settled. No option's name has a space.
_NAME, _USE = "unmatched name", "unmatched use"
_QUOTED = re.compile(r'^"([^",]*)"$')
_READING = attrs.fields_dict(TableOptions).keys() - attrs.fields_dict(Options).keys()


@attrs.frozen
class Field:
    """One option as a page shows it.

    Attributes:
        choices: What can be picked, with a few words on each.
    """

    option: Declared
    usual: bool
    choices: Mapping[str, str]

    @property
    def name(self) -> str:
        return self.option.name

    @property
    def label(self) -> str:
        return wording.label(self.name)

    @property
    def widget(self) -> str:
        return next((w for k, w in _WIDGETS.items() if isinstance(self.option.kind, k)), "text")

    @property
    def is_typed_list(self) -> bool:
        """Whether its values are typed in one line, with commas between them."""
        return self.widget == "text" and isinstance(self.option.kind, option.Names)

    @property
    def default(self) -> list[str]:
        return [] if self.option.required else as_texts(self.option.default)


def as_texts(value: object) -> list[str]:
    """An option's value as a form holds it."""
    if value is None or value is False:
        return []
    return list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]


class Form:
    """The options that a request may set: none places output, loads code or names a cluster."""

    def __init__(self, study: Study, registry: Registry, uploads: Uploads) -> None:
        self.study, self._registry, self._uploads = study, registry, uploads
        offered = [each for each in declared(load(study.options)) if _is_offered(each.kind)]
        own = [each for each in offered if each.name not in attrs.fields_dict(TableOptions)]
        usual = [each for each in own if each.kind.usual] or own[:_FIRST_FEW]
        self.fields = {
            each.name: Field(
                each,
                each.required or each.kind.positional or each in usual,
                self._choices(each.kind),
            )
            for each in offered
        }

    def suggested(self) -> dict[str, list[str]]:
        """The defaults, with the files where only one can be meant."""
        values = {name: field.default for name, field in self.fields.items()}
        names = self._uploads.names()
        settled = set(map(settled_names, names))
        readings = [self._uploads.reading(name) for name in names if name not in settled]
        data = [each for each in readings if each.kind not in ("", "Trees", "SavedModel")]
        for name, field in self.fields.items():
            kind = field.option.kind
            # Beside several data sets, a tree may well belong to another.
            its_tree = name == "tree" and (field.option.required or (kind.usual and len(data) == 1))
            if field.widget == "file" and (kind.positional or its_tree):
                fit = [each for each in readings if each.kind == _HOLDS.get(name)]
                fit = fit if name in _HOLDS else data
                values[name] = [each.name for each in fit if len(fit) == 1]
                if "synonyms" in values and len(fit) == 1 and settled_names(fit[0].name) in names:
                    values["synonyms"] = [settled_names(fit[0].name)]
        return values

    def given(self, sent: MultiDict[str, str]) -> dict[str, Any]:
        """The options that differ from their defaults, as text; a file is its name."""
        if strangers := sent.keys() - self.fields.keys() - {_NAME, _USE}:
            raise InputError(f"The app has no option {min(strangers)!r}.")
        given: dict[str, Any] = {}
        for name, field in self.fields.items():
            kind = field.option.kind
            texts = [line.strip() for text in sent.getlist(name) for line in text.splitlines()]
            if field.widget == "text":
                # Examples come with the quotes that a terminal needs.
                texts = [_QUOTED.sub(r"\1", text) for text in texts]
            texts = list(dict.fromkeys(filter(None, texts)))
            if field.widget == "flag":
                given |= {name: bool(texts)} if bool(texts) != bool(field.default) else {}
            elif texts and set(texts) != set(field.default):
                is_list = kind.many and not field.is_typed_list
                given[name] = texts if is_list else texts[-1]
        return given

    def settled(self, sent: MultiDict[str, str]) -> dict[str, Any]:
        """The same, with the names chosen on the page added to the synonyms in use."""
        given = self.given(sent)
        pairs = zip(sent.getlist(_NAME), sent.getlist(_USE), strict=False)
        chosen = {name: use.strip() for name, use in pairs if use.strip()}
        if not chosen or not (data := self.species_file(given)):
            return given
        written = self.species_file({k: v for k, v in given.items() if k != "synonyms"}) or data
        names = zip(written.species, data.species, strict=False)
        synonyms = {old: chosen.get(new, new) for old, new in names if chosen.get(new, new) != old}
        return given | {"synonyms": self._uploads.settle(data.name, synonyms)}

    def mistakes(self, given: Mapping[str, Any]) -> dict[str, str]:
        """What is wrong with each option, as far as can be told without running."""
        found = {}
        for name, field in self.fields.items():
            try:
                if name in given:
                    self._check(field, given[name])
                elif field.option.required:
                    raise InputError("this is needed.")
            except InputError as error:
                found[name] = wording.beside(f"{name}: {error}", name)
        return found

    def files(self, given: Mapping[str, Any]) -> dict[str, list[str]]:
        """The uploads that each option names."""
        known = self._uploads.names()
        chosen = {n: as_texts(v) for n, v in given.items() if self.fields[n].widget == "file"}
        return {name: [file for file in files if file in known] for name, files in chosen.items()}

    def readings(self, given: Mapping[str, Any]) -> Iterator[Reading]:
        """What the chosen data holds when read as the form says, and matched to its tree."""
        files = self.files(given)
        settings = {n: v for n, v in given.items() if n in _READING and n not in files}
        settings = {n: tuple(v) if isinstance(v, list) else v for n, v in settings.items()}
        for name in ("tree", "synonyms"):
            for file in files.pop(name, []):
                settings[name] = self._uploads.path(file)
        for names in files.values():
            yield from (self._uploads.reading(name, **settings) for name in names)

    def species_file(self, given: Mapping[str, Any]) -> Reading | None:
        """The chosen file whose species can be renamed."""
        named = (each for each in self.readings(given) if each.species)
        return next(named, None) if "synonyms" in self.fields else None

    def findings(self, given: Mapping[str, Any]) -> dict[str, list[str]]:
        """What `check` says of the study's main files, by their option."""
        files = self.files(given)
        settings = {n: v for n, v in given.items() if n in _READING}
        return {
            name: [
                sentence
                for each in self.readings(settings | {name: given[name]})
                for sentence in ([each.error] if each.error else each.findings)
            ]
            for name in files
            if self.fields[name].option.kind.positional
        }

    def command(self, given: Mapping[str, Any]) -> str:
        """The same run, as it is typed in a folder with those files."""
        words = ["traitwise", self.study.name]
        for name, value in given.items():
            declaration = self.fields[name].option
            if isinstance(value, bool):
                words.append(declaration.flag if value else f"--no-{declaration.flag[2:]}")
                continue
            texts: Sequence[str] = as_texts(value)
            if isinstance(value, list) and isinstance(declaration.kind, option.Names):
                texts = [",".join(map(_csv_field, texts))]
            for text in texts:
                if declaration.kind.positional:
                    words.append(text)
                elif text.startswith("-"):
                    words.append(f"{declaration.flag}={text}")
                else:
                    words += [declaration.flag, text]
        return shlex.join(words)

    def _choices(self, kind: option.Kind) -> dict[str, str]:
        if isinstance(kind, option.Component | option.FileOrName):
            return {
                e.component.name: e.component.summary for e in self._registry.serving(kind.role)
            }
        if isinstance(kind, option.File):
            return dict.fromkeys(self._uploads.names(), "")
        if isinstance(kind, option.Column):
            return dict.fromkeys(kind.also, "")
        return dict.fromkeys(kind.choices, "") if isinstance(kind, option.OneOf) else {}

    def _check(self, field: Field, value: Any) -> None:
        kind = field.option.kind
        if not isinstance(kind, option.File):
            kind.convert(value)
        for text in as_texts(value):
            if isinstance(kind, option.File) and text not in field.choices:
                raise InputError(f"{text!r} is not in the list; add it first.")
            if isinstance(kind, option.Component):
                if _PATH_LIKE.search(text):
                    raise InputError("a setting cannot name a place on this computer.")
                if text != "none":
                    self._registry.choose(kind.role, text)


def _is_offered(kind: option.Kind) -> bool:
    is_place = isinstance(kind, option.Location | option.Address) and not isinstance(
        kind, option.File
    )
    return not kind.local and not is_place


def _csv_field(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if re.search('[,"]', text) else text
