import numpy as np
import pandas as pd
import pytest
from lxml import etree
from PIL import Image

import traitwise
from tests.support.trees import parse_newick
from traitwise import InputError
from traitwise_plugins.readers.characters.table import CharacterTableReader

[TREE] = parse_newick("(((A_a:1,B_b:1):1,C_c:2,D_d:1.5):1,((E_e:0,F_f:1):1,G_g:2):1);")
MATRIX = pd.DataFrame(
    {
        "taxon": ["a a", "B b", "C c", "D d", "E e", "F f", "G g"],
        "eye": ["big", "big", "small", "?", "small", "small", "big&small"],
        "jaw": list("0012-21"),
        "toe": list("1111100"),
        "fixed": list("0000000"),
    }
)
HEAD = "<b>=head&"
ANATOMY = {
    "annotations": pd.DataFrame({"character": ["eye", "2", "toe"], "term": ["eye", "jaw", "foot"]}),
    "ontology": pd.DataFrame({"child": ["eye", "jaw", "foot"], "parent": [HEAD, HEAD, "leg"]}),
    "region": [HEAD, "leg"],
}
PICTURE = """<svg viewBox="0 0 9 9" onload="unwanted()"><script>unwanted()</script>
<path id="layer1" d="M0 0H4V4Z"/><g id="layer2"><path d="M5 5H9V9Z"/><path fill="none"/></g>
</svg>"""
LAYERS = pd.DataFrame({"term": ["eye", "foot"], "layers": [1, 2]})


def phenome(matrix=MATRIX, tree=TREE, **given):
    return traitwise.phenome(
        matrix, tree, **{"estimator": "adaptive(sweeps=60)", "jobs": 1, **given}
    )


@pytest.fixture
def picture(tmp_path):
    (tmp_path / "body.svg").write_text(PICTURE)
    return {"picture": tmp_path / "body.svg", "layers": LAYERS, **ANATOMY}


@pytest.mark.parametrize("estimator", ["adaptive(sweeps=60)", "pnhpp"])
def test_the_tables(estimator):
    result = phenome(estimator=estimator, **ANATOMY)
    assert result.regions.characters.tolist() == [4, 2, 1]
    branches = result.branch_rates
    assert len(branches) == 3 * (TREE.n_nodes - 1)
    assert branches.iloc[0, :5].tolist() == ["phenome", "A_a", "D_d", 0, 1]
    for table in (branches, result.tip_rates, result.time_rates):
        assert ((table.lower <= table.rate) & (table.rate <= table.upper)).all()
    head = branches[branches.region == HEAD]
    assert head.rate.to_numpy() == pytest.approx(2 * head.rate_per_character)
    assert result.models.set_index("character").changes["fixed"] == 0
    eye = result.ancestral_states.query("character == 'eye'")
    assert set(eye.state) == {"big", "small"}
    assert eye.probability.sum() == pytest.approx(TREE.n_nodes - TREE.n_tips)
    points = result.morphospace
    assert (points.time.to_numpy()[points.previous[1:] - 1] <= points.time[1:] + 1e-9).all()
    assert (points.kind == "tip").sum() == TREE.n_tips


@pytest.mark.parametrize(
    "text",
    [
        "character,body part\n1-2,head\ntoe,leg\n",
        "character,region\n1.0,head\n2.0,Head.\n3.0,leg\n",
        "#NEXUS\nbegin sets; charset head = 1 - 2; charset 'leg' = 3; end;",
        "#NEXUS\nbegin sets; charpartition * body = head: 1 2, leg: 3-3; end;",
    ],
)
def test_regions_from_ranges_of_characters(tmp_path, text):
    (tmp_path / "parts").write_text(text)
    regions = phenome(annotations=tmp_path / "parts", estimator="pnhpp", maps=5).regions
    assert dict(regions[["region", "characters"]].to_numpy()) == {"phenome": 4, "head": 2, "leg": 1}


def test_excluded_characters_are_left_out_and_keep_their_numbers(tmp_path):
    sets = "begin sets; exset * x = 1 4; charset head = 1-2; charset leg = 3; charset no = 4; end;"
    (file := tmp_path / "m.nex").write_text(CharacterTableReader().read(MATRIX).to_text() + sets)
    result = phenome(file, annotations=file, ordered="1-2", estimator="pnhpp", maps=5)
    assert result.regions.characters.tolist() == [2, 1, 1]
    assert result.models.character.tolist() == ["jaw", "toe"]
    assert result.models.model[0] == "ordered"


def test_a_term_may_end_in_a_full_stop():
    annotations = pd.DataFrame({"character": [1, 2], "term": ["1st seg.", "1st seg"]})
    ontology = pd.DataFrame({"child": ["1st seg."], "parent": ["body"]})
    found = phenome(annotations=annotations, ontology=ontology, region="body", estimator="pnhpp")
    assert found.regions.characters.tolist() == [4, 2]


def test_dependent_characters_by_number():
    matrix = MATRIX.assign(claw=list("01011--"), pad=list("00111--"))
    models = phenome(matrix, depends="5-6=3", estimator="pnhpp", maps=5).models
    assert models.character[2] == "toe+claw+pad"


def test_the_order_of_rows_and_the_maps_do_not_move_adaptive_rates():
    first, second = phenome(maps=20), phenome(MATRIX[::-1], maps=500)
    pd.testing.assert_frame_equal(first.branch_rates, second.branch_rates)


def test_unmatched_species_stop_the_study_unless_dropped():
    misspelt = MATRIX.replace("G g", "G g x")
    with pytest.raises(InputError, match=r"G g x \(nearest: G_g\).*--drop-unmatched"):
        phenome(misspelt)
    assert len(phenome(misspelt, drop_unmatched=True).tip_rates) == 6


def test_different_tips_at_distance_zero_are_named():
    result = phenome(tree=parse_newick(TREE.newick().replace("F_f:1.0", "F_f:0"))[0])
    assert "near-zero branches: E_e and F_f" in " ".join(map(str, result.provenance.findings))


@pytest.mark.parametrize("estimator", ["adaptive(sweeps=60)", "pnhpp"])
def test_nothing_but_an_invariant_character(estimator, tmp_path):
    result = phenome(MATRIX[["taxon", "fixed"]], estimator=estimator, out=tmp_path / "out")
    assert np.isfinite(result.branch_rates.upper).all()
    assert not result.morphospace[["x", "y"]].to_numpy().any()


def test_exported_maps_give_the_same_rates_when_imported(tmp_path):
    drawn = phenome(estimator="pnhpp(bandwidth=1)", maps=10, simmap=True, out=tmp_path / "out")
    given = {"histories": tmp_path / "out/histories", "jobs": 1}
    imported = traitwise.phenome(estimator="pnhpp(bandwidth=1)", **given)
    assert imported.branch_rates.rate.to_numpy() == pytest.approx(drawn.branch_rates.rate, rel=1e-4)
    adaptive = traitwise.phenome(estimator="adaptive(sweeps=100)", **given)
    assert adaptive.regions.rate[0] == pytest.approx(drawn.regions.rate[0], rel=0.2)


def test_the_picture_is_painted_and_users_text_stays_text(tmp_path, picture):
    result = phenome(branch=["a a,B b"], time=[2.5], out=tmp_path / "out", **picture)
    page, figures = (tmp_path / "out/report.html").read_text(), tmp_path / "out/figures"
    assert HEAD not in page
    assert not any("unwanted" in file.read_text() for file in figures.glob("*.svg"))
    painted = etree.parse(figures / "anatomy_1.svg")
    eye, foot, outline = (path.get("style") for path in painted.iter("{*}path"))
    assert eye != foot
    assert "All lineages at 2.5" in (figures / "anatomy_2.svg").read_text()
    assert outline is None
    rate = result.branch_rates.query("region == 'leg' and tip_a == 'A_a' and tip_b == 'B_b'")
    assert {HEAD, f"{rate.rate_per_character.item():.3g}"} <= set(painted.getroot().itertext())
    with Image.open(figures / "morphospace.gif") as film:
        assert film.n_frames > 10


def test_in_a_study_file_of_format_1_time_runs_from_the_root(tmp_path, picture):
    phenome(time=[1], estimator="pnhpp", out=tmp_path / "new", **picture)
    file = tmp_path / "new/study.toml"
    file.write_text(file.read_text().replace("format = 2", "format = 1"))
    traitwise.run(file, out=tmp_path / "old", jobs=1)
    assert "All lineages at 1 " in (tmp_path / "new/figures/anatomy.svg").read_text()
    assert "All lineages at 2 " in (tmp_path / "old/figures/anatomy.svg").read_text()


def test_a_statistic_of_ones_own(tmp_path, picture):
    phenome(
        statistics=pd.DataFrame({"region": ["eye", "leg"], "size": [-3, 7]}),
        out=tmp_path / "o",
        **picture,
    )
    assert {"size", "-3", "7"} <= set(
        etree.parse(tmp_path / "o/figures/anatomy.svg").getroot().itertext()
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"region": "head"}, "need --annotations"),
        ({**ANATOMY, "region": "legs"}, "did you mean 'leg'"),
        ({"annotations": pd.DataFrame({"character": ["x"], "term": ["y"]})}, "none of its"),
        ({"annotations": pd.DataFrame({"character": ["3", "2-Jan"], "term": "y"})}, "is a date"),
        ({"ordered": "3-9"}, "3-9"),
        ({"time": 1}, "--picture"),
        ({"time": 9}, "outside the tree"),
        ({"branch": "A a,G g"}, "is the root"),
        ({"tree": None}, "needs CHARACTERS and --tree"),
        ({"tree": TREE.with_lengths(0 * TREE.lengths)}, "above zero"),
        ({"maps": 10**9}, "most allowed"),
    ],
)
def test_mistakes_are_named(given, message):
    with pytest.raises(InputError, match=message):
        phenome(**given)


def test_an_absurd_job_is_refused_before_any_fitting():
    tree = traitwise.phylo.pure_birth(1000, np.random.default_rng(0))
    matrix = pd.DataFrame(0, pd.Index(tree.tip_names, name="species"), range(200)).add_prefix("c")
    with pytest.raises(InputError, match="past the limit"):
        phenome(matrix, tree, maps=100_000)


def test_the_demo_finds_what_it_simulated(cli, tmp_path):
    status, out, _ = cli("demo", "phenome", "--out", "demo", "--jobs", 1)
    assert status == 0
    assert "trunk the slowest" in out
    legs = pd.read_csv(tmp_path / "demo/time_rates.csv").query("region == 'legs'")
    assert legs.rate.iloc[20] > 3 * legs.rate.iloc[-1]


def test_the_fossil_penguins(shared):
    folder = shared / "characters/penguins"
    files = folder / "matrix.nex", folder / "beast_mcc.tre"
    with pytest.raises(InputError, match="Archaeospheniscus"):
        phenome(files[0], parse_newick("(Archaeospheniscus_loweii:1,b:1);")[0])
    rates = phenome(*files, model="er", drop_unmatched=True).branch_rates
    assert np.isfinite(rates[["rate", "lower", "upper"]]).all(axis=None)
