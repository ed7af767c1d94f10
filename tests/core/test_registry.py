import types

import pytest
from hypothesis import given
from hypothesis import strategies as st

from traitwise import Component, InputError, Registry, hookimpl
from traitwise import registry as discovery
from traitwise.spec import Spec, parse_spec


def plugin(*components, hook="traitwise_regressors"):
    return types.SimpleNamespace(**{hook: hookimpl(lambda: list(components))})


def toy(depth=1, part=None, random_state=None):
    return {"depth": depth, "part": part, "random_state": random_state}


def test_specs_hold_numbers_words_lists_and_other_specs():
    text = "stack(base=[random-forest(n=10), 'a, b'], level=none, meta=None, rate=1e-3, on=true)"
    base = [Spec("random-forest", {"n": 10}), "a, b"]
    expected = {"base": base, "level": "none", "meta": None, "rate": 0.001, "on": True}
    assert parse_spec(text) == Spec("stack", expected)


@pytest.mark.parametrize(
    "text", ["", "a(", "a(1)", "a(b=1", "a b", "a(b=__import__('os'))", "[" * 9999]
)
def test_a_malformed_spec_is_refused(text):
    with pytest.raises(InputError, match="name\\(key=value"):
        parse_spec(text)


@given(st.text("ab1-.()[],='\" ", max_size=20))
def test_any_text_parses_or_is_refused(text):
    try:
        assert parse_spec(text).name in text
    except InputError as error:
        assert "expected" in str(error)


def test_a_registry_of_ones_own_builds_nested_components_with_supplies():
    registry = Registry()
    registry.add(plugin(Component("toy", "", toy, parts={"part": "meta_regressor"})))
    built = registry.choose("model", "Toy(part=toy(depth=2))").build(random_state=7, tree=None)
    assert built == toy(part=toy(depth=2, random_state=7), random_state=7)
    with pytest.raises(InputError, match="did you mean 'depth'"):
        registry.choose("regressor", "toy(dept=2)")


def test_a_clash_names_both_plugins_and_spares_other_components():
    registry = Registry()
    registry.add(plugin(Component("toy", "", toy), Component("other", "", toy)), "first")
    registry.add(plugin(Component("toy", "", toy)), "second")
    with pytest.raises(InputError, match="both first and second"):
        registry.find("regressor", "toy")
    assert registry.find("regressor", "other").origin == "first"


def test_a_misspelt_hook_is_reported():
    with pytest.raises(InputError, match="traitwise_regressors"):
        Registry().add(plugin(hook="traitwise_regresors"))


def test_a_broken_plugin_is_reported_and_the_others_work(cli, monkeypatch):
    broken = types.SimpleNamespace(name="broken-package", value="x", dist=None, load=lambda: 1 / 0)
    points = [broken, *discovery.entry_points(group="traitwise")]
    monkeypatch.setattr(discovery, "entry_points", lambda group: points)
    monkeypatch.setattr(discovery, "_from_entry_points", discovery._from_entry_points.__wrapped__)
    status, out, _ = cli("plugins")
    assert status == 0 and "ridge" in out and "broken-package" in out and "ZeroDivisionError" in out
