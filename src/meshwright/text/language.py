"""Which language a text is in."""

import re
import threading

_NAMES = {
    "en": ("en", "eng", "english", "anglais"),
    "fr": ("fr", "fre", "fra", "french", "français", "francais"),
}
_CODES = {name: code for code, names in _NAMES.items() for name in names}
# Fewer Latin letters than this are too few to refuse a text on.
_SURE_LETTERS = 80
_SAMPLE = 1000
_lock = threading.Lock()  # or each thread would load the library's model for itself


def language_code(name: str) -> str:
    """ "en" or "fr" for any usual name or tag of those; others as they are."""
    name = name.strip().lower()
    return _CODES.get(re.split("[-_]", name)[0], name)


def _ranking(sample: str) -> list[str]:
    """Every language, the likeliest first."""
    import py3langid

    with _lock:
        return [language for language, _ in py3langid.rank(sample)]


def detect(text: str, known: float, english: float, french: float) -> str:
    """The shares are of known English words, and of each language's function words."""
    # The library takes longer to load than an abstract to index, so plain cases go round it.
    short = len(text) < 2 * _SURE_LETTERS
    if known == 1 or (french < 0.08 and (english >= 0.1 or short) and known >= 0.85):
        return "en"
    if french >= 0.1 and english < 0.04 and len(text) > _SURE_LETTERS:
        return "fr"
    sample = text[:_SAMPLE].lower()
    letters = [character for character in sample if character.isalpha()]
    latin = sum(letter < "\u0250" for letter in letters)
    ours = french >= 0.05 or english >= 0.06 or (short and known >= 0.7)
    if latin < len(letters) / 2 or (latin >= _SURE_LETTERS and not ours):
        return _ranking(sample)[0]
    if english > french or (known > 0.8 and not french and sample.isascii()):
        return "en"
    return min(_NAMES, key=_ranking(sample).index)
