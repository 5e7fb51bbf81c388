"""From text to the terms that are indexed and asked for: folded, split and stemmed, and joined by spaces."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import snowballstemmer

_LONGEST_TERM = 80
_REMEMBERED = 400_000

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana and Han. Hangul glues on particles.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
# The vowel signs of Indic scripts are part of a word, although \w leaves them out.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_WORD = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+)(\+\+|#(?!\w))?")
_ORDINARY = re.compile(r"([A-Z]?[a-z]+|[0-9]+)[.,;:]?")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
# Accents, the optional vowel points of Hebrew and Arabic, soft hyphens, and possessives.
_IGNORED = re.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u00ad]|(?<=\w)['’]s\b")
_PLAIN = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

_stemmer = snowballstemmer.stemmer("english")
_stemmer.maxCacheSize = 0  # Words are remembered here, and its own cache is slow.
_stemming = threading.Lock()


def _stem(word: str) -> str:
    word = word[:_LONGEST_TERM].casefold()
    with _stemming:
        return str(_stemmer.stemWord(word if word.isascii() else word.translate(_PLAIN)))


def _split(token: str) -> Iterator[str]:
    token = unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", token)))
    for unspaced, word, suffix in _WORD.findall(token):
        if unspaced:
            yield from unspaced
            yield from map("".join, pairwise(unspaced))
        elif suffix and len(word) == 1:  # C++, C#, g++
            yield word.lower() + suffix
        else:
            # An identifier is found whole, however it is spelled, and by each of its parts.
            parts = _PART.findall(word[:_LONGEST_TERM])
            if whole := word.replace("_", ""):
                yield _stem(whole)
            if len(parts) > 1 and "".join(parts) == whole:
                yield from map(_stem, parts)


class _Known(dict[str, str]):
    """Most tokens have been seen before, and looking one up costs a hundredth of splitting it."""

    def __missing__(self, token: str) -> str:
        if len(self) > _REMEMBERED:
            self.clear()
        ordinary = _ORDINARY.fullmatch(token)
        terms = _stem(ordinary[1]) if ordinary else " ".join(_split(token))
        if len(token) <= _LONGEST_TERM:
            self[token] = terms
        return terms


_known = _Known()


def analyse(text: str) -> str:
    return " ".join(filter(None, map(_known.__getitem__, text.split())))


STOPWORDS = frozenset(
    analyse("""
    a about above after again against all also am an and any are as at be because been before being below between both
    but by can could did do does doing during each few for from further had has have having he her here hers him his
    how i if in into is it its itself just may me might more most must my no nor not of on once only or other our ours
    own same shall she should so some such than that the their theirs them then there these they this those through
    to too until very was we were what when where which while who whom whose why will with would you your yours
    """).split()
)
