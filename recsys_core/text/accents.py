"""A word as someone types it who has no key for its accents."""

import unicodedata

import regex

# Accents, the hamza and stretching of Arabic, Indic nuktas and Thai tones. Other marks count as letters.
_OPTIONAL = regex.compile(
    r"[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0640\u0653-\u0655\u0670\u0e48-\u0e4b\p{ccc=7}]"
)
# Unicode does not take these apart.
_PLAIN = str.maketrans(
    {"œ": "oe", "æ": "ae", "þ": "th"}
    | dict(zip("øłđðħŧ\u0131əŋ", "olddhtien", strict=True))
    | {"\u0491": "\u0433"}  # the Ukrainian ghe
    # The forms of yeh, kaf and heh that Arabic and Persian keyboards mix up.
    | dict(zip("\u0649\u06cc\u06a9\u0629", "\u064a\u064a\u0643\u0647", strict=True))
)


def without_accents(word: str) -> str:
    """The word is in lower case and in NFKC, which has already resolved ß and ﬁ."""
    if word.isascii():
        return word
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)
