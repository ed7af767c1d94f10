"""What a running study is given besides its options."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import attrs

from traitwise import events
from traitwise.components import Choice, Component
from traitwise.data.tree import Tree, Trees
from traitwise.option import Source
from traitwise.options import Options
from traitwise.reading import read
from traitwise.registry import Registry
from traitwise.tree_samples import posterior

if TYPE_CHECKING:
    from traitwise.data.table import TraitTable
    from traitwise.running.runner import FoldRunner

T = TypeVar("T")
R = TypeVar("R")


@attrs.define
class Context:
    """Reads inputs, builds components and runs folds, and remembers what the report must say.

    Attributes:
        findings: What was noticed in the inputs; they head the report.
        used: The components chosen so far; the report cites them.
        cleanup: Unwound when the study has ended and its result is saved.
    """

    options: Options
    registry: Registry
    findings: list[str] = attrs.Factory(list)
    used: list[Component] = attrs.Factory(list)
    cleanup: ExitStack = attrs.Factory(ExitStack)

    def read(self, data_type: type[T], source: Source, **parameters: object) -> T:
        """Read a source as a data type, giving its reader those parameters that it names."""
        data: T = self._read(data_type, source, **parameters)
        self.note(*data.findings)  # type: ignore[attr-defined]
        return data

    def table(self, source: Source, tree: Tree | None = None, **parameters: object) -> "TraitTable":
        """Read a table of traits. Given a tree, its species are from the column that fits it."""
        from traitwise.data.table import TraitTable
        from traitwise.matching import named_as_on

        table = self._read(TraitTable, source, **parameters)
        if tree is not None:
            told = self.options.reading() | parameters
            is_chosen = told.get("species") is not None or told.get("synonyms") is not None
            table = named_as_on(tree, table, is_chosen)
        return self.read(TraitTable, table)

    def _read(self, data_type: type[T], source: Source, **parameters: object) -> T:
        if isinstance(source, data_type):
            return source
        data: T = read(self.registry, self.options, source, data_type.__name__, **parameters)
        return data

    def trees(self, source: Source) -> Trees:
        """The trees of a file that are past its burn-in, with their ``reference`` first.

        From Python, the source may also be a `Tree` or a list of them.
        """
        if isinstance(source, Tree | list | tuple):
            source = Trees([source] if isinstance(source, Tree) else source)
        return self.read(Trees, posterior(self.read(Trees, source), self.options.burn_in))

    def tree(self, source: Source) -> Tree:
        """The tree of a file; of a sample, the maximum clade credibility tree."""
        return self.trees(source)[0]

    def choose(self, role: str, spec: object) -> Choice:
        """Check a component's spec, and cite the component in the report."""
        choice = self.registry.choose(role, spec)
        self.used += choice.components()
        return choice

    def build(self, role: str, spec: object, **supplies: object) -> Any:
        """Choose a component and make an instance, seeded from the study's seed."""
        return self.choose(role, spec).build(random_state=self.options.seed, **supplies)

    def run_folds(self, work: Callable[[T], R], tasks: Sequence[T], label: str) -> list[R]:
        """`traitwise.validation.run_folds`, on the cores or cluster that the options give.

        Finished folds are kept until the study ends, so that it resumes if it is interrupted.
        """
        return self.runner.run(work, tasks, label) if tasks else []

    @cached_property
    def runner(self) -> "FoldRunner":
        """The study's workers, which last until its result is saved."""
        from traitwise.running.cache import FoldCache
        from traitwise.running.runner import FoldRunner

        cache = FoldCache(self.registry.packages())
        runner = FoldRunner(self.options.jobs, self.options.scheduler, cache, self.registry)
        return self.cleanup.enter_context(runner)

    def note(self, *findings: str) -> None:
        """Record what was matched, changed or left out."""
        for finding in findings:
            if finding not in self.findings:
                self.findings.append(finding)
                events.listener()(events.Finding(finding))

    def say(self, message: str) -> None:
        """Tell the user something now, while the study runs."""
        events.say(message)
