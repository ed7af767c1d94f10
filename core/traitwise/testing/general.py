"""The rules of every role."""

import inspect
import re

import cloudpickle

from traitwise.components import load
from traitwise.testing.rules import Rule, Subject, expect, rule

#: The parameters that a study fills in.
SUPPLIED = {"tree", "targets", "random_state"}


@rule(
    "factory",
    "give the Component a class or function, or its place as 'package.module:name'. Each parameter "
    'needs a default, or a value in the spec checked: "ROLE/NAME(key=value)".',
    essential=True,
)
def factory(subject: Subject) -> None:
    made = load(subject.component.factory)
    expect(callable(made), f"the factory is an instance; give {type(made).__name__} without ()")
    parameters = subject.component.parameters()
    given = {*SUPPLIED, *subject.choice.parameters}
    unset = [k for k, v in parameters.items() if v is inspect.Parameter.empty and k not in given]
    expect(not unset, f"there is no value for {', '.join(unset)}")
    subject.build()


@rule("declaration", "correct the Component record, or give the factory that parameter.")
def declaration(subject: Subject) -> None:
    component, parameters = subject.component, subject.component.parameters()
    expect(re.fullmatch(r"\w[\w.-]*", component.name), "a name may hold no space or bracket")
    if "tree" in component.needs:
        expect("tree" in parameters, "it declares that it needs a tree, but has no tree parameter")
    for name in component.parts:
        expect(name in parameters, f"parts names {name!r}, which is not a parameter")
    for name, values in component.grid.items():
        expect(len(values) and not isinstance(values, str), f"the grid lists no values of {name}")


@rule(
    "travels to workers",
    "keep no open file, lock or connection in the object; open it in the method that uses it.",
)
def travels(subject: Subject) -> None:
    cloudpickle.dumps([subject.choice, subject.build()])


def protocol(*kinds: type) -> Rule:
    """The rule that an instance has the methods of one of some protocols."""

    def test(subject: Subject) -> None:
        instance = subject.build()
        wanted = [name for name in dir(kinds[0]) if not name.startswith("_")]
        absent = ", ".join(name for name in wanted if not hasattr(instance, name))
        expect(isinstance(instance, kinds), f"{type(instance).__name__} lacks {absent}")

    names = " or ".join(f"traitwise.contracts.{kind.__name__}" for kind in kinds)
    return Rule("methods", f"implement {names}.", test, essential=True)


GENERAL = [factory, declaration, travels]
