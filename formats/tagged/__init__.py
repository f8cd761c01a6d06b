"""Files of sentences with their own tokens and tags: CoNLL-U, and BIO files in their many forms."""

from koelmo.formats.tagged.bio import bio_sentences
from koelmo.formats.tagged.conllu import CONLLU_COLUMNS, conllu_sentences, is_conllu
from koelmo.formats.tagged.sentence import Sentence

__all__ = ["CONLLU_COLUMNS", "Sentence", "bio_sentences", "conllu_sentences", "is_conllu"]
