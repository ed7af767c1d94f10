"""What a running study is given besides its options."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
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
    _trees: dict[Path, Trees] = attrs.field(factory=dict, init=False)

    def read(self, data_type: type[T], source: Source, **parameters: object) -> T:
        """Read a source as a data type, giving its reader those parameters that it names."""
        if isinstance(source, data_type):
            data: Any = source
        else:
            data = self._read(data_type.__name__, source, **parameters)
        if data_type.__name__ == "TraitTable":
            data = self._named_for_tree(data)
        self.note(*data.findings)
        result: T = data
        return result

    def _read(self, produces: str, source: Source, **parameters: object) -> Any:
        if produces != "Trees" or not isinstance(source, Path):
            return read(self.registry, self.options, source, produces, **parameters)
        if source not in self._trees:
            self._trees[source] = read(self.registry, self.options, source, produces)
        return self._trees[source]

    def _named_for_tree(self, table: Any) -> Any:
        """In a study with a ``tree``, a table's species are those of the column that fits it."""
        from traitwise.matching import named_as_on

        tree: Any = getattr(self.options, "tree", None)
        tree = self._read("Trees", tree) if isinstance(tree, Path) else tree
        tree = tree[0] if isinstance(tree, Trees | list | tuple) and len(tree) else tree
        is_chosen = any(
            getattr(self.options, name, None) is not None for name in ("species", "synonyms")
        )
        return named_as_on(tree, table, is_chosen) if isinstance(tree, Tree) else table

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

        scheduler = getattr(self.options, "scheduler", None)
        cache = FoldCache(self.registry.packages())
        runner = FoldRunner(self.options.jobs, scheduler, cache, self.registry)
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
