"""A plugin file that registers built-in components again, as ``NAME-copy``."""

from traitwise import Registry


def plugin_of_copies(folder, **names_by_role):
    lines = ["from traitwise import Component, hookimpl"]
    for role, names in names_by_role.items():
        found = (Registry.installed().find(role, name).component for name in names)
        copies = [f"Component('{c.name}-copy', '', {c.factory!r}, grid={c.grid!r})" for c in found]
        lines += ["@hookimpl", f"def traitwise_{role}s():", f"    return [{', '.join(copies)}]"]
    (folder / "copies.py").write_text("\n".join(lines))
    return folder / "copies.py"
