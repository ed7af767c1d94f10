"""Choosing a transformer for a step that asks more of it than ``fit`` and ``transform``."""

from traitwise import Choice, Context, InputError, offers


def choose_step(
    context: Context, spec: object, capability: str, flag: str, cited: bool = True
) -> Choice:
    """The transformer of a spec, if it declares a capability."""
    choice = (context if cited else context.registry).choose("transformer", spec)
    if not offers(choice.build(), capability):
        raise InputError(
            f"{choice.label} does not declare the capability {capability}; choose another {flag}."
        )
    return choice
