"""Compares people's names, which each platform and teacher spells in its own way."""

import re
import unicodedata


def words(name: str) -> list[str]:
    """Without case or accents, which the same name has in one place and lacks in another."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f'’]", "", letters))


def in_any_order(name: str) -> str:
    """A name's sorted words, since "Doe, Jane" is Jane Doe."""
    return " ".join(sorted(words(name)))
