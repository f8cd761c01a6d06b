import json

import pytest

from tests.evaluation.helpers import scores_of, uses_of_a_homonym
from tests.samples import MONEY, NUTS, conllu, labelled, sentences, write_lines


@pytest.fixture
def homonyms(tmp_path):
    return write_lines(tmp_path / "homonyms.jsonl", map(json.dumps, uses_of_a_homonym()))


def test_every_measure_beside_every_baseline(tiny, corpus, homonyms, tmp_path, capsys):
    pytest.importorskip("gensim", reason="it has no wheel for Python 3.14")
    pos = [write_lines(tmp_path / f"{n}.conllu", conllu(20, n)) for n in (0, 1)]
    tables = [
        write_lines(
            tmp_path / f"{n}.csv",
            ["text,label", *map(",".join, zip(*labelled(30, n), strict=True))],
        )
        for n in (0, 1)
    ]
    texts = sentences(30)
    pairs = [f"{texts[0]}\t{text}\t{5 - 4 * (n % 2)}" for n, text in enumerate(texts)]
    glove = [f"{word} {sign} 0.5" for words, sign in ((MONEY, 1), (NUTS, -1)) for word in words]
    scores = scores_of(
        tmp_path,
        *("--model", tiny, "--homonyms", homonyms, "--pos", *pos, "--classify", *tables),
        *("--similarity", write_lines(tmp_path / "sts.tsv", ["a\tb\tscore", *pairs])),
        *("--perplexity", write_lines(tmp_path / "unseen.txt", sentences(20, seed=3))),
        *("--corpus", corpus, "--vectors", write_lines(tmp_path / "glove.txt", glove)),
    )
    for static in (
        "koelmo layer 0",
        "Word2Vec CBOW",
        "Word2Vec skip-gram",
        "FastText",
        "glove.txt",
    ):
        assert scores["homonyms", static]["value"] == 50
    for key in [
        ("homonyms", "koelmo default"),
        ("homonyms", "bag of context"),
        ("parts of speech", "koelmo average"),
        ("classification", "glove.txt"),
        ("classification", "TF-IDF"),
        ("similarity", "koelmo default"),
    ]:
        assert 75 < scores[key]["value"] <= 100
    perplexity = scores["perplexity forward", "koelmo default"]
    assert 1 < perplexity["low"] < perplexity["value"] < perplexity["high"] < 10
    assert "95% interval" in capsys.readouterr().out


def test_a_hugging_face_encoder_is_reported_at_its_best_layer(tiny, homonyms, tmp_path):
    import tokenizers
    import transformers

    words = tokenizers.Tokenizer.from_file(str(tiny / "tokenizer.json"))
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="[text edge]"
    ).save_pretrained(tmp_path)
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 16,
    }
    transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(tmp_path)
    scores = scores_of(tmp_path, "--model", tiny, "--homonyms", homonyms, "--encoder", tmp_path)
    [best] = [score for score in scores.values() if score["system"] == str(tmp_path)]
    assert best["view"].startswith("layer")
    assert best["value"] > 50
