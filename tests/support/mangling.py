"""Damaged versions of a valid text, for testing parsers."""

from hypothesis import strategies as st

_PIECES = [*"()[]{}'\",;:=#-.e 0\t\n\r\\é\0", "", "NA", "1e999", "nan", "9" * 30]


@st.composite
def mangled(draw, text):
    """The text with a few pieces cut out, repeated or put in, and perhaps its end lost."""
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        stop = start + draw(st.sampled_from([0, 0, 1, 1, 3, 20, len(text)]))
        text = text[:start] + draw(st.sampled_from([*_PIECES, text[start:stop] * 2])) + text[stop:]
    return text
