import pytest
from hypothesis import given
from hypothesis import strategies as st

from koelmo.formats.tagged.schemes import Scheme, TagError

# The letters of a one-token entity, and of a longer one's first, middle and last tokens.
LETTERS = {
    "BIO": "BBII",
    "IOB1": "IIII",
    "IOE1": "IIII",
    "IOE2": "EIIE",
    "BIOES": "SBIE",
    "BILOU": "UBIL",
    "BMES": "SBME",
    "BMEWO": "WBME",
}
CHUNKS = st.lists(
    st.tuples(st.sampled_from(["PER", "PS_NAME", "WORK-OF-ART", "인명", None]), st.integers(1, 3))
)


def encoded(chunks, scheme, form="{0}-{1}", outside="O"):
    single, first, middle, last = LETTERS[scheme]
    labels, tags = [None, *(label for label, _ in chunks), None], []
    for at, (label, length) in enumerate(chunks, 1):
        letters = [single] if length == 1 else [first, *middle * (length - 2), last]
        if scheme == "IOB1" and labels[at - 1] == label:
            letters[0] = "B"
        if scheme == "IOE1" and labels[at + 1] == label:
            letters[-1] = "E"
        tags += [form.format(c, label, c.lower()) if label else outside for c in letters]
    return tags


@pytest.mark.parametrize("scheme", LETTERS)
@given(
    CHUNKS, st.sampled_from(["{0}-{1}", "{2}_{1}", "{1}_{0}", "{1}-{2}"]), st.sampled_from("Oo-")
)
def test_every_scheme_and_spelling_gives_the_same_entities(scheme, chunks, form, outside):
    tags = encoded(chunks, scheme, form, outside)
    assert Scheme(tags).as_bio(tags) == encoded(chunks, "BIO")


@pytest.mark.parametrize(
    ("tags", "bio"),
    [
        ("B_PS I O B_LC I", "B-PS I-PS O B-LC I-LC"),
        ("B I B O", "B-ENTITY I-ENTITY B-ENTITY O"),
        ("E-MAIL-B E-MAIL-I PER-B", "B-E-MAIL I-E-MAIL B-PER"),
        ("B-TYPE-B I-TYPE-B B-PER", "B-TYPE-B I-TYPE-B B-PER"),
        ("B-PER i-per B-PER", "B-PER I-PER B-PER"),
        ("B-PER I-LOC", "B-PER B-LOC"),
    ],
)
def test_unusual_tags(tags, bio):
    assert Scheme(tags.split()).as_bio(tags.split()) == bio.split()


@pytest.mark.parametrize("bad", ["I", "B", "PER", "B-", "0", "B-PER|B-ORG"])
def test_a_tag_that_says_too_little_or_too_much_is_refused(bad):
    tags = ["B-PER", "O", bad]
    with pytest.raises(TagError) as caught:
        Scheme(tags).as_bio(tags)
    assert caught.value.index == 2
