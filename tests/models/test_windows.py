"""The compiled windows, against a plain reading of each paragraph."""

import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tsheg.models.boundaries.windows import Windows
from tsheg.text.english import ENGLISH
from tsheg.text.language import Kind
from tsheg.text.tibetan import TIBETAN
from tsheg.text.tokens import KEY, Tokens


def plain_candidates(tokens):
    kinds, keys, spellings = tokens.kinds.tolist(), tokens.values(KEY).tolist(), tokens.spellings.strings(tokens.ids)

    def words(start, end):
        return sum(kind >= Kind.NUMBER for kind in kinds[start:end])

    def is_open(opener, closer, start, at):
        directions = [(opener in key) - (closer in key) for key in keys[start : at + 1]]
        return [0, *filter(None, directions)][-1] > 0

    for start, end in itertools.pairwise(at for at, kind in enumerate(kinds) if kind == Kind.BREAK):
        marks = [at for at in range(start, end) if kinds[at] == Kind.MARK]
        stops = [start] * 3 + marks + [end] * 2
        for number, at in enumerate(marks):
            around = stops[number : number + 6]
            _, earlier, previous, _, following, later = around
            if not words(start, at) or not words(at, following):
                continue
            is_inside, quote_follows = "".join(keys[start : at + 1]).count('"') % 2 == 1, keys[at + 1] == '"'
            space_before, space_after = (spellings[each][-1].isspace() for each in (at, at + 1))
            last = at + (quote_follows and (space_after if space_before != space_after else is_inside))
            opening = max(each for each in tokens.text_starts if each <= at)
            landmarks = [earlier - 1, previous - 1, previous, previous + 1, following - 2, following - 1, following]
            measures = [math.log1p(words(*clause)) / 2 for clause in itertools.pairwise(around)]
            measures += [
                earlier == start,
                previous == start,
                not words(following, end),
                math.log1p(words(start, at)) / 2,
            ]
            measures += [
                is_open("“", "”", start, at) or (is_inside and not quote_follows),
                is_open("(", ")", start, at),
            ]
            yield (
                len("".join(spellings[opening : last + 1])) - 1,
                [max(each, start) for each in [*landmarks, later - 1]],
                pytest.approx([*map(float, measures), float(is_inside and quote_follows)]),
                [tokens.ids[min(max(each, start), end)] for each in range(at - 3, at + 3)],
            )


@settings(max_examples=500)
@given(
    st.lists(
        st.lists(st.sampled_from(["ཁ་", "ཁ་", "ག ", "།", "། ", *'“”()" \n1']), max_size=30).map("".join), max_size=3
    )
)
def test_windows_equal_a_plain_reading(texts):
    windows = Windows.of(Tokens.of(texts, TIBETAN))
    ids = windows.spelling_ids(windows.positions.argsort(), 3, 2, 0)
    found = zip(*(each.tolist() for each in (windows.offsets, windows.landmarks, windows.measures, ids)), strict=True)
    assert list(found) == list(plain_candidates(windows.tokens))


def test_a_bracket_inside_a_url_closes():
    windows = Windows.of(Tokens.of(["He wrote (see www.a.example/x)and left. It rained."], ENGLISH))
    assert windows.stops["bracket_is_open"][windows.candidates["stop"]].tolist() == [False]
