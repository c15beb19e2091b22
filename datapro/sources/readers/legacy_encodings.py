"""A guess at the encoding of text that is not Unicode, made only where one reading is plainly the best."""

import re
from typing import IO

from datapro.sources.compression import CHUNK_BYTES

# Enough different words to tell by. They are gathered from the whole file, since its start may be plain ASCII.
_WORDS = 600
_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][@-~\x80-\xff]{0,200}")

# The letters beyond ASCII of the languages that each encoding serves, the most usual encoding first.
_LATIN = {
    "cp1252": (
        "àâæçéèêëîïôœùûüÿ",
        "äöüßé",
        "áéíóúñü",
        "áâãàçéêíóôõú",
        "àèéìíòóù",
        "àçèéíïòóúü",
        "åäöæøé",
        "áéíóúýþðæö",
    ),
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ"),
    "cp1254": ("çğıİöşüâî",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
}
_LATIN |= {"iso8859_2": _LATIN["cp1250"], "mac_roman": _LATIN["cp1252"], "cp850": _LATIN["cp1252"]}
_ALPHABETIC = ["cp1251", "koi8_r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"]
# Each with the older standard that it extends. Nearly any bytes fit the extension, but real text keeps to the standard.
_EAST_ASIAN = {"cp932": "shift_jis", "euc_jp": "euc_jp", "gb18030": "gb2312", "cp950": "big5", "cp949": "euc_kr"}

# Signs that stand beside a word or a number, and those that may also stand inside a word.
_BESIDE = "€£¥¢°±×÷§©®™«»„“”‘‚¡¿•¼½¾²³µºª"
_INSIDE = "’´–—…·\xa0\xad"
# Loan words and names keep any text from being all of one language.
_LEAST_FIT = 0.8
# A word or two fit some rare encoding by chance, so with fewer only the most usual one is taken.
_LEAST_WORDS = 3
# As above, in bytes beyond ASCII, for scripts that need not put spaces between words.
_LEAST_BYTES = 24
# charset-normalizer scores a reading by its letters that have their usual rank in some language (coherence), less its
# odd sequences (chaos). East Asian scripts have too many letters to rank, but few other bytes decode as one.
_LEAST_COHERENCE = 0.2
_MOST_CHAOS = 0.12
_LEAST_LEAD = 0.1


def guess_encoding(stream: IO[bytes]) -> str | None:
    """None where the bytes could as well be another encoding's, or are UTF-8 with some other text mixed in."""
    words = _words_beyond_ascii(stream)
    if not words or 2 * sum(_decoded(word, "utf-8") is not None for word in words) > len(words):
        return None
    return _best_latin(words) or _best_other_script(words)


def _words_beyond_ascii(stream: IO[bytes]) -> list[bytes]:
    words: dict[bytes, None] = {}
    while len(words) < _WORDS and (lines := stream.readlines(CHUNK_BYTES)):
        words |= dict.fromkeys(word for line in lines if not line.isascii() for word in _WORD.findall(line))
    stream.seek(0)
    return list(words)[:_WORDS]


def _decoded(word: bytes, encoding: str) -> str | None:
    try:
        return word.decode(encoding)
    except UnicodeError:
        return None


def _best_latin(words: list[bytes]) -> str | None:
    """The encoding in which most words are spelled as in some language, and then most as in a single one."""
    fits = {}
    for encoding, alphabets in _LATIN.items():
        letters = [found for word in words if (found := _accented(_decoded(word, encoding))) is not None]
        by_language = [[accented <= set(alphabet) for accented in letters] for alphabet in alphabets]
        fits[encoding] = (sum(map(any, zip(*by_language, strict=True))) + max(map(sum, by_language))) / len(words) / 2
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] >= _LEAST_FIT and (best == "cp1252" or len(words) >= _LEAST_WORDS) else None


def _accented(word: str | None) -> set[str] | None:
    """A word's letters beyond ASCII, in lower case. None if no Latin text would have such a word."""
    if word is None:
        return None
    accented: set[str] = set()
    for piece in re.split(f"[{_INSIDE}@[-`{{-~]", word):
        piece = piece.strip(_BESIDE)
        if piece.isascii():
            continue
        mostly_accents = len(piece) > 1 and sum(map(str.isascii, piece)) * 3 < len(piece)
        if mostly_accents or not (piece[1:] == piece[1:].lower() or piece.replace("ß", "").isupper()):
            return None
        accented.update(char if char == "İ" else char.lower() for char in piece if not char.isascii())
    return accented


def _best_other_script(words: list[bytes]) -> str | None:
    import charset_normalizer

    text = b" ".join(words)
    if sum(byte > 127 for byte in text) < max(_LEAST_BYTES, len(text) / 3):  # or it is Latin text with accents
        return None
    candidates = _ALPHABETIC + [
        encoding
        for encoding, standard in _EAST_ASIAN.items()
        if sum(_decoded(word, standard) is not None for word in words) >= _LEAST_FIT * len(words)
    ]
    matches = charset_normalizer.from_bytes(text, steps=1, chunk_size=len(text), cp_isolation=candidates)
    ranked = sorted(((match.coherence - match.chaos, match.chaos, match.encoding) for match in matches), reverse=True)
    if not ranked:
        return None
    (score, chaos, encoding), *others = ranked
    plausible = chaos <= _MOST_CHAOS if encoding in _EAST_ASIAN else score >= _LEAST_COHERENCE
    return encoding if plausible and all(score - other[0] >= _LEAST_LEAD for other in others) else None
