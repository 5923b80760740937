"""Where words begin and end in each script, and which differences in writing do not count."""

import html
import unicodedata

import regex

_LONGEST_WORD = 48  # anything longer is encoded data

# Scripts with no spaces between words, and Korean, which glues particles to them.
_UNSPACED = r"[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_SPACED = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_WORD = regex.compile(rf"(?V1){_SPACED}[{_SPACED}\p{{M}}_]*(?:(?:\+\+|#)(?!{_SPACED}))?")
_RUN = regex.compile(rf"(?V1){_UNSPACED}[{_UNSPACED}\p{{M}}]*")
_WHOLE_WORD = regex.compile(rf"(?V1)[{_SPACED}+#][{_SPACED}\p{{M}}+#]*|{_UNSPACED}\p{{M}}*")
_CHARACTER = regex.compile(r"\P{M}\p{M}*")
# Soft hyphens, word joiners, ™, variation selectors, and the optional vowel marks of Hebrew and Arabic.
_IGNORED = regex.compile(r"(?V1)[\u00ad\u2060\u2120\u2122\ufe00-\ufe0f[[\u0591-\u05c7\u064b-\u0652]&&\p{M}]]")
# No script has them, and normalising them takes quadratic time.
_PILED_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]{30,}")
_LONG_NUMBER = regex.compile(r"&#\d{8,}")  # names no character, and int() refuses the longest


def unescaped(text: str) -> str:
    """Some CMSs send titles with entities, and `amp` is no keyword."""
    return html.unescape(_LONG_NUMBER.sub("", text)) if "&" in text else text


def normalised(text: str) -> str:
    text = _PILED_MARKS.sub("", _IGNORED.sub("", text))
    normal = unicodedata.normalize("NFKC", text)
    return normal if normal == text else _IGNORED.sub("", normal)


def words_in(text: str, language: str, folded: bool = True) -> list[str]:
    """Those of scripts with spaces, in lower case. Folding also turns ß into ss."""
    if not text.isascii():
        text = normalised(text).replace("İ", "i")
    if language in ("tr", "az"):
        text = text.replace("I", "\u0131")
    text = text.casefold() if folded else text.lower()
    if text.isascii() and text.isalnum() and len(text) <= _LONGEST_WORD:
        return [text]
    return [word for word in _WORD.findall(text) if len(word) <= _LONGEST_WORD]


def runs_in(text: str) -> list[list[str]]:
    """The characters of each run in a script without spaces."""
    return [] if text.isascii() else list(map(characters_in, _RUN.findall(normalised(text))))


def characters_in(run: str) -> list[str]:
    """Each with its marks."""
    return _CHARACTER.findall(run)


def whole_words(folded: str) -> tuple[str, ...]:
    """Unstemmed. A hyphen ends a word, `+` and `#` do not; without spaces, each character is one."""
    return tuple(_WHOLE_WORD.findall(folded))


def is_spaced(word: str) -> bool:
    return word.isascii() or not _RUN.search(word)
