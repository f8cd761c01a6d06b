from koelmo.model.network.heads import TAG_IDS
from koelmo.training.data import morphology


def names(tags):
    return [" ".join(list(TAG_IDS)[tag - 1] for tag in roles) for roles in tags]


def test_each_piece_learns_its_own_tag_and_its_words():
    morphemes = [(1, "NNG"), (3, "XSV"), (3, "EP"), (4, "EF"), (5, "SF")]
    assert names(morphology.token_tags([" 공", "부", "했", "다", "."], morphemes)) == [
        *["NNG NNG XSV EF"] * 2,
        "XSV NNG XSV EF",
        "EF NNG XSV EF",
        "SF SF SF SF",
    ]


def test_only_a_sample_is_tagged(prepared):
    morphology.write_tags(prepared, len(prepared.train.codes) // 9)
    tags = morphology.Tags(prepared.folder)
    tagged = [tags.of(n, len(prepared.train[n])) for n in range(990)]
    assert 90 <= sum(sentence.any() for sentence in tagged) <= 110
    assert names(tagged[0])[-1] == "SF SF SF SF"
