"""The narrow rules, which always run."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic_core import from_json

from errandry_core.screening.phrases import Text, vocabulary_of
from errandry_core.screening.reading import Reader
from errandry_core.screening.topics import Concern, Topic
from errandry_core.screening.wording import reads_like_abuse

# Further apart than this, two phrases are taken to be about different things.
NEAR_WORDS = 45


class _Rule(NamedTuple):
    concern: Concern
    wanted: list[str]
    excuses: list[str]


@cache
def _book() -> tuple[Mapping[str, str], Reader, list[_Rule]]:
    """`make generate` copies the two TOML files into JSON, which a cold start reads faster."""
    book = from_json(Path(__file__).with_name("book.json").read_bytes())
    concepts = {name: phrases for group in book["words"].values() for name, phrases in group.items()}
    rules = [
        _Rule(Concern(Topic(topic), blocks=action == "block"), wanted.split(), excuses.split())
        for topic, actions in book["rules"].items()
        for action, listed in actions.items()
        for wanted, _, excuses in (line.partition(" unless ") for line in listed.strip().splitlines())
    ]
    return concepts, Reader(vocabulary_of(concepts)), rules


def words_of(texts: Iterable[str]) -> list[str]:
    """The texts are read as one, so that nothing gets through by being spread over several fields."""
    return _book()[1].words("\x1e".join(texts))


def concerns_by_rule(texts: Iterable[str]) -> set[Concern]:
    concepts, _, rules = _book()
    text = Text(words := words_of(texts), concepts)
    concerns = {concern for rule in rules if (concern := _concern(rule, text))}
    return concerns | ({Concern(Topic.WORDING, blocks=False)} if reads_like_abuse(words) else set())


def _concern(rule: _Rule, text: Text) -> Concern | None:
    first, *others = rule.wanted
    places = text.mentions(first)
    for concept in others:
        mentions = text.mentions(concept) if places else []
        places = [place for place in places if _is_near(place, mentions)]
    if not places:
        return None
    excuses = sorted(place for concept in rule.excuses for place in text.mentions(concept))
    if not all(_is_near(place, excuses) for place in places):
        return rule.concern
    return rule.concern._replace(blocks=False) if rule.concern.blocks else None


def _is_near(place: int, mentions: Sequence[int]) -> bool:
    return bisect_left(mentions, place - NEAR_WORDS) < bisect_left(mentions, place + NEAR_WORDS)
