import pytest

from traitwise import describe_unmatched

TIPS = ["Anolis_ahli", "Anolis_sagrei", "Salvadora_mexicana", "Cordylus_polyzonus", "Gus_sp1"]
TIPS += ["Cryptoblepharus_novocaledonicus", "Uromastyx_acanthinura_MVZ1234"]


@pytest.mark.parametrize(
    ("name", "near"),
    [
        ("Anolis sagrie", "Anolis_sagrei"),
        ("Anolissagrei", "Anolis_sagrei"),
        ("Anolis sagrei ordinatus", "Anolis_sagrei"),
        ("Uromastyx acanthinura", "Uromastyx_acanthinura_MVZ1234"),
        ("Karusasaurus polyzonus", "Cordylus_polyzonus"),
        ("Anolis pentaprion", None),
        ("Salvator merianae", None),
        ("Cryptoblepharus metallicus", None),
    ],
)
def test_slips_suffixes_and_moves_are_suggested_but_congeners_are_not(name, near):
    sentence = describe_unmatched([name], TIPS, "the table", "the tree")[0]
    assert sentence.endswith(f"{name} (nearest: {near})." if near else f"{name}.")
