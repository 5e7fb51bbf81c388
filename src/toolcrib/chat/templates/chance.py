"""The `random` processor."""

import random
import re
from collections.abc import Callable

from toolcrib.spec import CribError

_MOST = 100_000
_NUMBER = r"-?\d{1,15}(?:\.\d+)?"
_RANGE = re.compile(rf"({_NUMBER})\.\.({_NUMBER})")
_COUNTED = ("choices", "sample")
_WAYS = ("choice", "shuffle", "uniform", *_COUNTED)


def draw(words: list[str], read: Callable[[str], str]) -> str:
    way, *words = words if words and words[0] in _WAYS else ["choice", *words]
    count = 1
    if way in _COUNTED:
        if not words or not re.fullmatch(r"\d{1,5}", words[0]):
            raise CribError(f"{way} takes a count below {_MOST} first")
        count, words = int(words[0]), words[1:]
    ends = _RANGE.fullmatch((".." if way == "uniform" else " ").join(words))
    if ends and way not in ("sample", "shuffle"):
        return "\n".join(_between(ends[1], ends[2]) for _ in range(count))
    if way == "uniform":
        raise CribError("uniform takes A..B, or two numbers")
    items: list[str] = []
    for word in words:
        items += _items(word, read)
        if len(items) > _MOST:
            raise CribError(f"draws from at most {_MOST} items")
    if not items:
        raise CribError("has nothing to draw from")
    if way in ("choice", "choices"):
        return "\n".join(random.choices(items, k=count))
    return "\n".join(random.sample(items, len(items) if way == "shuffle" else min(count, len(items))))


def _between(first: str, last: str) -> str:
    if "." in first + last:
        return str(random.uniform(float(first), float(last)))
    return str(random.randint(*sorted((int(first), int(last)))))


def _items(word: str, read: Callable[[str], str]) -> list[str]:
    if word.startswith("@"):
        return [line.strip() for line in read(word).split("\n") if line.strip()]
    if not (ends := _RANGE.fullmatch(word)):
        return [word]
    if "." in ends[1] + ends[2]:
        raise CribError(f"cannot list the numbers in {word}, since they are not whole")
    low, high = sorted((int(ends[1]), int(ends[2])))
    return list(map(str, range(low, high + 1)[: _MOST + 1]))
