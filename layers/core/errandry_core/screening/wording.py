"""A weighted list of words and word pairs, for abuse that no rule spells out. It only ever holds a task.

`infra/weigh_words.py` fits the weights to example postings.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path

from pydantic_core import from_json
from Stemmer import Stemmer

from errandry_core.screening.reading import STOP

# Chosen by cross-validation on the examples, so that about one harmless microtask in a hundred is held.
_HOLDS_ABOVE = 0.5
# A long text has many windows, and so many chances to look bad by accident.
_PER_DOUBLING = 0.8
_WINDOW_WORDS = 40
_SHORTEST_WINDOW_WORDS = 12


def windows(words: Sequence[str]) -> Iterator[set[str]]:
    """The terms of each stretch of whole sentences, so that harmless text around a request does not water it down."""
    stems = Stemmer("english").stemWords(words)
    sentences = [list(group) for is_stop, group in groupby(stems, lambda stem: stem == STOP) if not is_stop]
    pieces = [each[start : start + _WINDOW_WORDS] for each in sentences for start in range(0, len(each), _WINDOW_WORDS)]
    for first in range(len(pieces)):
        terms, length = set[str](), 0
        for piece in pieces[first : first + _WINDOW_WORDS]:
            if length >= _SHORTEST_WINDOW_WORDS and length + len(piece) > _WINDOW_WORDS:
                break
            terms |= {*piece, *map(" ".join, pairwise(piece))}
            length += len(piece)
        if length >= _SHORTEST_WINDOW_WORDS or not first:
            yield terms


def scale(terms: set[str]) -> float:
    """A few words are little evidence, so they count no more than they would among twenty."""
    return 1 / math.sqrt(max(len(terms), 20))


@cache
def _weights() -> Mapping[str, float]:
    weights: dict[str, float] = from_json(Path(__file__).with_name("weights.json").read_bytes())
    return weights


def reads_like_abuse(words: Sequence[str]) -> bool:
    weights = _weights()
    return is_too_high(
        [weights[""] + scale(terms) * sum(weights.get(term, 0) for term in terms) for terms in windows(words)]
    )


def is_too_high(scores: Sequence[float]) -> bool:
    return bool(scores) and max(scores) > _HOLDS_ABOVE + _PER_DOUBLING * math.log2(min(max(len(scores), 2), 16) / 2)
