"""Stand-ins for classes whose attributes have changed since they were pickled.

`moved.py` gives them out under the old paths. Each turns into today's class as it is unpickled.
"""

from typing import Any

from koelmo.downstream.classify import classifier
from koelmo.downstream.classify.linear import Linear as TodaysLinear
from koelmo.downstream.classify.task_json import Features
from koelmo.downstream.features.ngram_table import NgramTable, without_spaces
from koelmo.downstream.tagging import tagger
from koelmo.downstream.tagging.head import TagHead, idle_convolutions
from koelmo.model.text.elmo_tokenizer import ElmoTokenizer

ElmoWords = ElmoTokenizer
_unspaced = without_spaces  # the preprocessor in the first classifiers' n-gram vectorizers


def _become(stand_in: object, todays: type, state: dict[str, Any]) -> None:
    vars(stand_in).update(state)
    stand_in.__class__ = todays


class TextClassifier:
    def __setstate__(self, state: dict[str, Any]) -> None:
        state["ngrams"], state["fine_tune"] = state.pop("_ngrams"), state.pop("_fine_tune")
        state["_source"], state["_features"] = state["_start"], Features(**state["_features"])
        _become(self, classifier.TextClassifier, state)


class Linear:
    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["ngrams"] is not None:  # a scikit-learn vectorizer
            state["ngrams"] = NgramTable.of_vectorizer(state["ngrams"])
        _become(self, TodaysLinear, state)


class TagNetwork:
    """The first tagger's torch module. It had no convolutions."""

    _modules: dict[str, Any]

    def head(self) -> TagHead:
        weights = {
            f"{part}.{name}": value.numpy()
            for part, module in self._modules.items()
            for name, value in module.state_dict().items()
        }
        return TagHead(weights | idle_convolutions())


class Tagger:
    def __setstate__(self, state: dict[str, Any]) -> None:
        network = state.pop("_network")
        _become(self, tagger.Tagger, state | {"_head": network and network.head()})


class DenseNgrams:
    """It wrapped the pipeline that a vectorizer now holds itself."""


class ElmoVectorizer:
    def __setstate__(self, state: dict[str, Any]) -> None:
        from koelmo.downstream.features import vectorizer  # only this one needs scikit-learn

        if "_ngrams" in state:
            pipeline = state["_ngrams"]._pipeline
            state["_ngrams"] = pipeline and pipeline.set_params(tfidfvectorizer__preprocessor=None)
        state.pop("_sklearn_version", None)
        _become(self, vectorizer.ElmoVectorizer, {"precision": "float32"} | state)
