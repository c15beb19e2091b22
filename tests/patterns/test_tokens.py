import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapro.patterns.tokens import LINEAGE, TokenType, symbol_name, token_texts, token_type, tokenize


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("", []),
        ("4676 Admiralty Way", ["4676", "Admiralty", "Way"]),
        ("$1,299.00", ["$", "1", ",", "299", ".", "00"]),
        ("snake_case", ["snake", "_", "case"]),
        ("Crème\u00a0brûlée!", ["Crème", "brûlée", "!"]),
        ("Cafe\u0301 noir", ["Cafe\u0301", "noir"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("1200円", ["1200", "円"]),
        ("東京タワーへ", ["東京", "タワー", "へ"]),
        ("ราคา250บาท", ["ราคา", "250", "บาท"]),
        ("می\u200cخواهم ۱۲۳", ["می\u200cخواهم", "۱۲۳"]),
    ],
)
def test_text_is_cut_into_words_numbers_and_marks(text, tokens):
    assert token_texts(text) == tokens


@pytest.mark.parametrize(
    ("kind", "tokens"),
    [
        (TokenType.CAPS, ["California", "Élodie", "Москва", "McCoy", "ǅep"]),
        (TokenType.ALLCAPS, ["CA", "ÉTÉ", "ΑΒΓ"]),
        (TokenType.LOWER, ["way", "straße", "cafe\u0301"]),
        (TokenType.UNCASED, ["東京", "שלום", "नमस्ते"]),
        (TokenType.ALPHA, ["iPhone"]),
        (TokenType.NUMBER, ["42", "٤٢", "४२", "４２", "½"]),
        (TokenType.ALPHANUM, ["A4", "3rd"]),
        (TokenType.PUNCT, ["-", "€", "。", "🍵"]),
    ],
)
def test_a_token_has_its_most_specific_type(kind, tokens):
    assert [token_type(token) for token in tokens] == [kind] * len(tokens)


def test_california_is_of_the_types_that_the_paper_gives():
    assert list(map(symbol_name, LINEAGE[token_type("California")])) == ["CAPS", "ALPHA", "ALPHANUM"]


def test_a_word_is_never_printed_as_a_type_or_a_control_code():
    assert [symbol_name(s) for s in ("NUMBER", TokenType.NUMBER, "\x1b")] == ['"NUMBER"', "NUMBER", "'\\x1b'"]


@given(st.text())
def test_tokens_hold_everything_but_white_space_at_their_offsets(text):
    tokens = tokenize(text)
    assert [text[token.start : token.end] for token in tokens] == token_texts(text)
    assert "".join(token.text for token in tokens) == "".join(text.split())
