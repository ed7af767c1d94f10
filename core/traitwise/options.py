"""The base of every study's options class."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, get_type_hints

import attrs

from traitwise import option
from traitwise.errors import InputError


@attrs.frozen(kw_only=True)
class Options:
    """The options that every study takes. Subclass it with ``@attrs.frozen``."""

    out: Annotated[
        str | Path | None, option.Location("The folder to write the results to.", local=True)
    ] = None
    overwrite: Annotated[
        bool, option.Flag("Replace an earlier result in that folder.", local=True)
    ] = False
    preset: Annotated[
        str | None, option.Text("A named set of options; those you give win.", local=True)
    ] = None
    seed: Annotated[int, option.Integer("Seed of every random choice.", 0, 2**32 - 1)] = 0
    jobs: Annotated[
        int | None, option.Integer("Cores to use; all of them if not given.", 1, 1024, local=True)
    ] = None
    scheduler: Annotated[
        Any, option.Address("Run the folds on the Dask cluster at this address.", local=True)
    ] = None
    drop_duplicate_tips: Annotated[
        bool, option.Flag("Of a tree's tips that share a name, keep the first.")
    ] = False
    burn_in: Annotated[
        float | None,
        option.Number("The share of a sample of trees to drop; of a trace, 0.25.", 0, 0.99),
    ] = None
    plugin: Annotated[
        Sequence[str | Path],
        option.File("A Python file that defines components.", many=True, local=True),
    ] = ()
    reader: Annotated[
        Sequence[option.ComponentSpec],
        option.Component("Read inputs of its type with this reader.", "reader", many=True),
    ] = ()

    #: For each earlier format of study file, the present names of options that it named otherwise.
    former_names: ClassVar[Mapping[int, Mapping[str, str]]] = {}

    def __attrs_post_init__(self) -> None:
        for field in declared(type(self)):
            value = getattr(self, field.name)
            if value is None and not field.required:
                value = field.default
            if value is None and not field.required:
                continue
            try:
                if value is None:
                    raise InputError("it is required.")
                object.__setattr__(self, field.name, field.kind.convert(value))
            except InputError as error:
                raise InputError(f"{field.flag}: {error}", field.name) from None

    def reading(self) -> dict[str, object]:
        """Parameters for whichever readers name them."""
        return {}

    def inputs(self) -> Iterator[Path]:
        """Every file or folder that the study reads."""
        for field in declared(type(self)):
            value = getattr(self, field.name)
            if isinstance(field.kind, option.File):
                sources = value if field.kind.many else [value]
                yield from (source for source in sources if isinstance(source, Path))


@attrs.frozen
class Declared:
    """One option of an options class."""

    name: str
    kind: option.Kind
    default: object

    @property
    def required(self) -> bool:
        return self.default is attrs.NOTHING

    @property
    def flag(self) -> str:
        """The option as the command line spells it."""
        return self.name.upper() if self.kind.positional else f"--{self.name.replace('_', '-')}"


def declared(options: type) -> Sequence[Declared]:
    """The options of a class: its own first, those that every study takes last."""
    return _declared(options)


@functools.cache
def _declared(options: type) -> Sequence[Declared]:
    hints = get_type_hints(options, include_extras=True)
    fields = sorted(attrs.fields(options), key=lambda f: (hasattr(Options, f.name), f.kw_only))
    return [Declared(f.name, hints[f.name].__metadata__[0], f.default) for f in fields]
