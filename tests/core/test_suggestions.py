from pathlib import Path

import pandas as pd
import pytest

import traitwise
from traitwise import Suggestion, Tree, match_tree, suggest, taxonomy_of

TIPS = ["Anolis_ahli", "Anolis_sagrei", "Norops_limifrons", "Sceloporus_undulatus"]


def star(names):
    return Tree([-1] + [0] * len(names), [0] + [1] * len(names), names)


def save(species, tips=TIPS, **more):
    sizes = {"svl": [40.5 + 3 * row for row in range(len(species))]}
    pd.DataFrame({"species": species, **more, **sizes}).to_csv("table.csv", index=False)
    Path("tree.nwk").write_text(star(tips).to_text())


def test_a_gull_is_not_matched_to_a_tit():
    tips = [
        "Parus_major",
        "Poecile_cinctus",
        "Parus_minor",
        "Larus_canus",
        "Xema_minuta",
        "Larus_fuscus",
    ]
    frame = pd.DataFrame({"family": ["Paridae"] * 2 + ["Laridae"] * 5})
    species = [
        "Parus major",
        "Parus minor",
        "Larus canus",
        "Larus fuscus",
        "Larus minor",
        "Rissa cinctus",
        "Larus minutus",
    ]
    found = match_tree(species, star(tips), "drop", taxonomy_of(frame, species)).suggestions
    assert [(each.use, each.others) for each in found] == [("", ()), ("", ()), ("Xema_minuta", ())]


def test_without_families_another_genus_is_only_a_candidate():
    [found] = suggest(["Anolis limifrons"], TIPS)
    assert (found.use, found.others) == ("", ("Norops_limifrons",))


def test_a_subspecies_goes_to_its_species_whoever_shares_the_epithet():
    [found] = suggest(["Anolis ahli minor"], [*TIPS, "Norops_ahli", "Bus_ahli"])
    assert (found.use, found.why) == ("Anolis_ahli", "a suffix differs")


def test_check_writes_every_name_and_takes_the_file_back(cli):
    save(
        [
            "Anolis sagrie",
            "Anolis ahli",
            *(f"Bus {letter}us" for letter in "abcdefghijklmnopqrstuvwxy"),
        ]
    )
    Path("synonyms.csv").write_text("the user's own")
    assert "synonyms-2.csv" in cli("check", "table.csv", "--tree", "tree.nwk")[1]
    assert Path("synonyms.csv").read_text() == "the user's own"
    written = pd.read_csv("synonyms-2.csv")
    assert (len(written), written["use"].dropna().tolist()) == (26, ["Anolis_sagrei"])
    again = traitwise.check("table.csv", tree="tree.nwk", synonyms="synonyms-2.csv")
    assert len(again.suggestions) == 25
    assert again.synonyms.set_index("name").loc["Anolis sagrie", "use"] == "Anolis_sagrei"


@pytest.mark.parametrize(("ours", "theirs"), [("", "_mtDNA"), (" (L.)", ""), ("_1", "_2")])
def test_one_rule_pairs_names_with_a_shared_suffix(cli, ours, theirs):
    save([tip + ours for tip in TIPS], [tip + theirs for tip in TIPS])
    rule = traitwise.check("table.csv", tree="tree.nwk").suggestions[0]
    assert rule == Suggestion(f"*{ours}", f"*{theirs}", why="a rule for every name")
    cli("check", "table.csv", "--tree", "tree.nwk")
    assert (
        "4 of the file's 4"
        in cli("check", "table.csv", "--tree", "tree.nwk", "--synonyms", "synonyms.csv")[1]
    )


def test_the_column_that_matches_the_tree_is_used(cli):
    save(["Aus a", "Aus b", "Anolis ahli", "Aus d"], in_tree=TIPS)
    checked = traitwise.check("table.csv", tree="tree.nwk")
    assert (list(checked.data.species), checked.suggestions) == (TIPS, ())
    assert "The column in_tree matches 4 tips" in checked.findings[0]
    chosen = traitwise.check("table.csv", tree="tree.nwk", species="species")
    assert (len(chosen.suggestions), "in_tree" in chosen.findings[0]) == (3, True)


def test_a_study_writes_the_synonyms_whether_or_not_it_stops(cli):
    save(["Anolis sagrie", *TIPS[:1], *TIPS[2:]])
    pd.read_csv("table.csv").assign(svl=[0, 1, 0, 1]).to_csv("table.csv", index=False)
    study = ("phenome", "table.csv", "--tree", "tree.nwk", "--out", "out", "--jobs", "1")
    status, _, err = cli(*study)
    assert (status, "synonyms.csv" in err, Path("out").exists()) == (2, True, False)
    assert pd.read_csv("synonyms.csv")["use"].tolist() == ["Anolis_sagrei"]
    result = traitwise.phenome("table.csv", tree="tree.nwk", drop_unmatched=True, maps=10, jobs=1)
    assert result.synonyms["use"].tolist() == ["Anolis_sagrei"]
