import pickle
import pickletools
import subprocess
import sys
import unicodedata
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from koelmo import SenseTagger
from koelmo.senses.dictionary.files import bundled_dictionary
from tests.senses.fragments import TEXTS

TEXT = "은행에서 번호표를 뽑고 모자를 썼다"


def word_in(tagger, text, lemma):
    return next(word for word in tagger.tag([text])[0] if word.lemma == lemma)


def test_every_word_gets_its_entry(tagger):
    [words] = tagger.tag([TEXT])
    found = [(word.lemma, TEXT[word.start : word.end]) for word in words if not word.is_part]
    assert found == [("은행",) * 2, ("번호표",) * 2, ("뽑다", "뽑"), ("모자",) * 2, ("쓰다", "썼")]
    bank, *_, wear = words
    assert (bank.entry, bank.origin, "돈" in bank.gloss) == ("71109", "銀行", True)
    assert [candidate.origin for candidate in bank.candidates] == ["銀行", "銀杏"]
    assert "머리" in wear.gloss


def test_a_word_has_its_definition_and_what_the_dictionary_says_of_it(tagger):
    word = word_in(tagger, "달걀이 깨졌다", "깨지다")
    assert (word.entry, word.gloss_number, word.source) == ("85871", 1, "learners")
    assert (word.pos, word.level, word.pronunciation) == ("동사", "중급", "깨ː지다")
    best = word.candidates[0].glosses[0]
    assert (best.gloss, best.english) == (word.gloss, word.english)
    assert 0.5 < best.probability == word.gloss_confidence <= word.confidence
    assert "broken" in word.english
    assert word.english_definition.endswith(".")


# Written for this test, and model-labelled.
@pytest.mark.parametrize(
    ("text", "lemma", "in_gloss"),
    [
        ("가을이면 길에 떨어진 은행 냄새가 고약하다", "은행", "열매"),
        ("배를 타고 섬에 갔다", "배", "물"),
        ("밥을 많이 먹어서 배가 아프다", "배", "몸"),
        ("제사상에 사과와 배를 올렸다", "배", "과일"),
        ("약이 너무 써서 사탕을 먹었다", "쓰다", "맛"),
        ("친구에게 편지를 썼다", "쓰다", "글"),
        ("할 수도 있다", "수", "가능성"),
    ],
)
def test_the_context_decides_the_entry(tagger, text, lemma, in_gloss):
    assert in_gloss in word_in(tagger, text, lemma).gloss


def test_a_name_gets_no_entry_but_keeps_its_candidates(tagger):
    name = word_in(tagger, "박 대통령과 김 장관이 만났다", "김")
    assert (name.entry, name.origin, name.gloss, name.gloss_number) == (None,) * 4
    assert name.candidates
    assert word_in(tagger, "밥을 김에 싸서 먹었다", "김").entry


def test_offsets_point_into_the_text_as_given(tagger):
    odd = "🙂 " + unicodedata.normalize("NFD", TEXT).replace("에", "\u200b에")
    plain, words = tagger.tag([TEXT, odd])
    assert [word.entry for word in words] == [word.entry for word in plain]
    assert unicodedata.normalize("NFC", odd[words[-1].start : words[-1].end]) == "썼"


@given(st.lists(TEXTS, max_size=3), st.booleans())
def test_any_text_gives_ordered_words_with_sound_probabilities(tagger, texts, grammar):
    for text, words in zip(texts, tagger.tag(texts, grammar=grammar), strict=True):
        assert [word.start for word in words] == sorted(word.start for word in words)
        for word in words:
            assert 0 <= word.start < word.end <= len(text)
            probabilities = [candidate.probability for candidate in word.candidates]
            assert probabilities == sorted(probabilities, reverse=True)
            assert sum(probabilities) <= 1.001
            assert word.entry in (None, word.candidates[0].entry)
            assert 0 <= word.gloss_confidence <= word.confidence <= 1
            of_glosses = sum(gloss.probability for gloss in word.candidates[0].glosses)
            assert of_glosses == pytest.approx(word.confidence, abs=2e-3)


def answers(words):
    return [(word.lemma, pytest.approx(word.gloss_confidence, abs=1e-3)) for word in words]


@given(st.lists(TEXTS, min_size=2, max_size=4))
def test_a_batch_gives_what_its_texts_give_alone_in_any_unicode_form(tagger, texts):
    for text, words in zip(texts, tagger.tag(texts), strict=True):
        [alone] = tagger.tag([unicodedata.normalize("NFD", text)])
        assert [(word.lemma, word.gloss_confidence) for word in words] == answers(alone)


def test_a_words_own_sentence_decides_its_sense(tagger):
    sentences = ["배를 타고 섬에 갔다.", "배가 아팠다."]
    [joined], (first, second) = tagger.tag([" ".join(sentences)]), tagger.tag(sentences)
    assert [(word.lemma, word.gloss_confidence) for word in joined] == answers(first + second)
    assert "몸" in second[0].gloss


def test_a_text_gets_the_same_answer_alone_in_company_and_as_part_of_a_long_one(tagger):
    [alone], [_, among, blank] = tagger.tag([TEXT]), tagger.tag(["배를 탔다" * 9, TEXT, " "])
    assert blank == []
    assert [w.confidence for w in among] == pytest.approx([w.confidence for w in alone], abs=1e-3)
    text = f"{TEXT}. " * 900
    [words] = tagger.tag([text])
    assert [text[w.start : w.end] for w in words] == [TEXT[w.start : w.end] for w in alone] * 900


def test_a_text_that_ends_in_an_unwritten_morpheme_does_not_reach_into_the_next(tagger):
    texts = ["자꾸 아침 먹으래", "밥을 먹었다"]
    together, alone = tagger.tag(texts), [tagger.tag([text])[0] for text in texts]
    assert [[w.entry for w in words] for words in together] == [
        [w.entry for w in words] for words in alone
    ]
    assert [word.lemma for word in together[0]][-2:] == ["아침", "먹다"]


def test_it_is_a_task(tagger):
    [result], [words] = tagger.results([TEXT]), tagger.tag([TEXT])
    assert result == {"words": list(map(asdict, words))}
    assert {"71109", "銀行"} <= tagger.labels_in(result) <= set(tagger.known_labels())
    assert tagger.labels_in(tagger.results([TEXT], min_confidence=1.01)[0]) == set()
    assert pickle.loads(pickle.dumps(tagger)).results([TEXT]) == [result]
    assert SenseTagger.load(grammar=True).fingerprint != tagger.fingerprint


def test_a_pickle_names_only_the_front_door(tagger):
    for stored in (tagger, tagger.tag([TEXT])):
        texts = (given for _, given, _ in pickletools.genops(pickle.dumps(stored)))
        assert {t for t in texts if isinstance(t, str) and t.startswith("koelmo")} == {"koelmo"}


def test_the_hanja_of_variant_spellings_are_spelt_out():
    [envy] = bundled_dictionary().look_up("질투하다")
    assert envy.origins == ["嫉妬하다", "嫉妒하다"]


def test_only_those_who_ask_for_senses_load_kiwi_and_none_needs_an_extra():
    code = """
import sys
sys.modules.update(torch=None, sklearn=None, scipy=None)
import koelmo.cli.main
koelmo.cli.main.create_app()
from koelmo.model import Embedder
Embedder.load().embed(["은행"])
assert not [name for name in sys.modules if "kiwipiepy" in name or "koelmo.senses.table" in name]
from koelmo import SenseTagger
print(SenseTagger.load().tag(["은행에 돈을 맡겼다"])[0][0].entry)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "71109"
