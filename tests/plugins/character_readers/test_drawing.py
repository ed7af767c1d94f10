from contextlib import suppress

import pytest
from hypothesis import given, settings

from tests.support.mangling import mangled
from traitwise import InputError
from traitwise_plugins.readers.characters.drawing import DrawingReader

ACTIVE = """<?xml-stylesheet href="other.css"?>
<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink" width="2in"
     height="50" onload="other()">
<script>other()</script>
<style>@import "other.css"; .b{fill:u\\72l(other)} .c{fill:URL(other)} .a{fill:rgb(1,2,3)}</style>
<a x:href="javascript:other()"><path id="head" d="M0 0H9V9Z" fill="url(#g)" onclick="other()"/></a>
<foreignObject><p xmlns="http://www.w3.org/1999/xhtml">other</p></foreignObject>
<set attributeName="href" to="other"/><image href="other.png"/><use x:href="other.svg#a"/>
<image href="data:image/svg+xml;base64,other"/><rect style="fill:url(other)" xml:base="other"/>
<text>a &lt;b&gt;</text><use x:href="#head"/>
</svg>"""


def clean(tmp_path, text):
    (tmp_path / "a.svg").write_text(text, encoding="utf-8")
    drawing = DrawingReader().read(tmp_path / "a.svg")
    return drawing.to_text(), drawing.findings


def test_only_the_drawing_survives(tmp_path):
    text, [finding] = clean(tmp_path, ACTIVE)
    assert "other" not in text
    assert "script elements" in finding
    assert clean(tmp_path, text) == (text, ())
    for kept in (
        'd="M0 0H9V9Z" fill="url(#g)"',
        "rgb(1,2,3)",
        'href="#head"',
        "a &lt;b&gt;",
        "0 0 192.0 50.0",
    ):
        assert kept in text


def test_illustrators_entities_are_read_but_no_file_is(tmp_path):
    doctype = '<!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]>'
    assert "<path" in clean(tmp_path, doctype + '<svg xmlns="&ns;"><path/></svg>')[0]
    (tmp_path / "private.txt").write_text("private")
    outside = f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    with pytest.raises(InputError):
        clean(tmp_path, outside + "<svg><text>&e;</text></svg>")


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
USES = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(10))


@pytest.mark.parametrize(
    "text",
    [
        f'<!DOCTYPE svg [<!ENTITY e0 "ha">{ENTITIES}]><svg><text>&e10;</text></svg>',
        "<svg>" + "<g>" * 5000 + "</g>" * 5000 + "</svg>",
        f"<svg>{USES}</svg>",
        '<svg><g id="g"><use href="#g"/></g></svg>',
        "<html/>",
    ],
    ids=["entities", "nesting", "uses", "circle", "html"],
)
def test_what_would_explode_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"a\.svg"):
        clean(tmp_path, text)


@settings(max_examples=100)
@given(mangled(ACTIVE))
def test_mangled_text_gives_a_drawing_or_a_message(tmp_path, text):
    with suppress(InputError):
        assert "<script" not in clean(tmp_path, text)[0]
