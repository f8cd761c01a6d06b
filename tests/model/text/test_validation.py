import pytest


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("은행", {}, "must be a list of strings"),
        (["배", None], {}, r"texts\[1\] must be a string"),
        (["\ud800"], {}, r"texts\[0\] is not valid Unicode"),
        (["배"], {"layer": 9}, "layer must be a number from 0 to 3"),
        (["배"], {"layer": True}, "layer must be"),
        (["배"], {"merge": "both"}, "merge must be one of"),
        (["배"], {"alpha": float("nan")}, "alpha"),
    ],
)
def test_bad_input_is_named(embedder, texts, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        embedder.embed(texts, **options)


def test_a_sentence_where_tokens_belong_is_refused(embedder):
    with pytest.raises(TypeError, match=r"tokens\[0\] must be a list"):
        embedder.embed_tokens(["은행에 갔다"])
