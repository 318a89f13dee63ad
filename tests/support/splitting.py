"""Strategies that treat input as networks and careless senders do."""

from itertools import pairwise

from hypothesis import strategies as st


def split(data):
    """The same bytes, in pieces."""
    cuts = st.lists(st.integers(0, len(data)), max_size=12).map(sorted)
    return cuts.map(lambda inner: [data[start:end] for start, end in pairwise([0, *inner, len(data)])])


@st.composite
def damaged(draw, data):
    """Cut short, or with a stretch replaced."""
    start = draw(st.integers(0, len(data)))
    rest = draw(st.sampled_from([b"", data[start:], data[start + 1 :], data[start + 8 :]]))
    return data[:start] + draw(st.binary(max_size=3)) + rest
