import ast
from importlib import import_module

from tests.support.project import ROOT

PUBLIC = ["traitwise", "traitwise.testing"]


def test_contrib_packages_are_listed_with_their_origin(shell):
    shell(f"pip install --no-deps --ignore-installed '{ROOT}'/contrib/*/")
    listed = {tuple(line.split()[:2]) for line in shell("traitwise plugins").splitlines()}
    assert listed >= {
        ("gp", "traitwise-gp"),
        ("umap", "traitwise-umap"),
        ("lizards", "traitwise-lizards"),
        ("mvppred", "traitwise-lizards"),
    }


def test_contrib_packages_import_only_public_names():
    public = {f"{module}.{name}" for module in PUBLIC for name in import_module(module).__all__}
    imported = {
        f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
        for file in ROOT.glob("contrib/**/*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    ours = {name for name in imported if name.startswith(("traitwise.", "traitwise_plugins"))}
    assert ours
    assert ours <= public
