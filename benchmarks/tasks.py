"""The feature extractor and the ready-made tasks, each beside its baseline."""

import random
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline

from benchmarks.common import XLM_R, homonym_file, parser, print_markdown, seconds
from koelmo.downstream import ElmoVectorizer, Tagger, TextClassifier
from koelmo.downstream.classify.decisions import tally
from koelmo.downstream.classify.regressions import tfidf_probabilities
from koelmo.downstream.features.ngrams import tfidf_classifier
from koelmo.downstream.labelling.occurrences import sense_vector
from koelmo.evaluation.entities import Entities
from koelmo.evaluation.homonyms import Homonyms
from koelmo.evaluation.hugging_face import hugging_face_encoder
from koelmo.evaluation.probes import probe
from koelmo.evaluation.standard_sets import paths_of
from koelmo.formats.labelled_texts import read_labelled, read_labelled_rows
from koelmo.formats.text import read_lines
from koelmo.model import Embedder
from koelmo.model.arrays import Floats, unit_length

Rows = Iterator[tuple[str, str, float]]  # a task, a system and its score
Labelled = tuple[list[str], list[object]]
STYLES = ("3i4k", "stylekqc", "chatbot", "tatoeba", "koconovel", "childrens-stories")


def nsmc(data: Path) -> list[Labelled]:
    return [read_labelled(data / f"eval/nsmc/{part}.tsv") for part in ("train", "test")]


def short_text_tasks(data: Path) -> Iterator[tuple[str, Labelled, Labelled]]:
    """Besides NSMC, two whose labels are where a line of the corpus stands."""
    train, test = nsmc(data)
    yield "NSMC, 500 labels", (train[0][:500], train[1][:500]), test
    rng, styles = random.Random(1), []
    for name in STYLES:
        lines = [line for line in read_lines(data / f"corpus/{name}.txt.xz") if 0 < len(line) < 40]
        styles += [(line.rstrip(".?!"), name) for line in rng.sample(lines, 500)]
    documents = [
        list(lines)
        for filled, lines in groupby(read_lines(data / "corpus/petitions.txt.xz"), bool)
        if filled
    ]
    topics = [
        (line, n) for n, lines in enumerate(sorted(documents, key=len)[-50:]) for line in lines[:60]
    ]
    for name, rows in (("Which of 6 sources", styles), ("Which of 50 petitions", topics)):
        rng.shuffle(rows)
        yield (
            f"{name}, 500 labels",
            *(tuple(map(list, zip(*part, strict=True))) for part in (rows[:500], rows[500:])),
        )


def few_labels(data: Path, model: str | None) -> Rows:
    for task, train, test in short_text_tasks(data):
        for name, system in {
            "TF-IDF": tfidf_classifier(),
            "ElmoVectorizer()": make_pipeline(ElmoVectorizer(model), probe(0.01)),
            "ElmoVectorizer(ngrams=False)": make_pipeline(
                ElmoVectorizer(model, ngrams=False), probe(0.01)
            ),
            "TextClassifier()": TextClassifier(model),
        }.items():
            yield task, name, np.mean(np.array(system.fit(*train).predict(test[0])) == test[1])


def many_labels(data: Path, model: str | None) -> Rows:
    train, test = nsmc(data)
    for name, system in {
        "TF-IDF": tfidf_classifier(),
        "TextClassifier()": TextClassifier(model),
        "TextClassifier(fine_tune=True)": TextClassifier(model, fine_tune=True),
    }.items():
        yield (
            "NSMC, 20,000 labels",
            name,
            np.mean(np.array(system.fit(*train).predict(test[0])) == test[1]),
        )


def several_labels(data: Path, model: str | None) -> Rows:
    """TF-IDF's thresholds are tuned as ours are: per label, on the same held-out folds."""
    train, test = (
        read_labelled_rows(data / f"eval/kote/{part}.tsv", label="labels", separator="|")
        for part in ("train", "test")
    )
    classifier, unseen = TextClassifier(model), [row.text for row in test]
    learner = classifier.learner([row.text for row in train], [row.labels for row in train])
    classifier.fit_with(learner)
    for name, probabilities, tuned in (
        (
            "TF-IDF",
            tfidf_probabilities(learner.texts, learner.targets, unseen),
            learner.thresholds(baseline=True),
        ),
        ("TextClassifier()", classifier.predict_proba(unseen), classifier.thresholds_),
    ):
        for how, thresholds in (("tuned thresholds", tuned), ("thresholds of 0.5", 0.5)):
            counted = tally(
                test, classifier.labels, probabilities, probabilities >= thresholds, True
            )
            yield "KOTE, macro F1", f"{name}, {how}", counted.macro_f1
            yield "KOTE, micro F1", f"{name}, {how}", counted.micro.f1


def prediction_rate(data: Path, model: str | None) -> Rows:
    """The median of five alternating runs. It needs an idle machine."""
    train, (texts, _) = nsmc(data)
    classifier = TextClassifier(model).fit(train[0][:5000], train[1][:5000])
    embedder = Embedder.load(model)
    ratios = [
        seconds(embedder.embed_pooled, texts) / seconds(classifier.results, texts) for _ in range(5)
    ]
    yield "Rate, as a share of embed_pooled's", "TextClassifier()", float(np.median(ratios))


def tagging(data: Path, model: str | None) -> Rows:
    """`koelmo evaluate` has the F1 of entities. This is what a confidence threshold trades."""
    train, dev = paths_of("pos", data / "eval")
    yield "UD GSD parts of speech", "Tagger()", Tagger(model).fit(train).score(dev)["accuracy"]
    entities = Entities.read("KLUE NER", *paths_of("ner", data / "eval"))
    tagger = Tagger(model).fit([e.text for e in entities.train], [e.spans for e in entities.train])
    found = [
        (span.confidence, span in example.spans)
        for spans, example in zip(
            tagger.predict(e.text for e in entities.test), entities.test, strict=True
        )
        for span in spans
    ]
    for lowest in (0.0, 0.5, 0.9):
        kept = [is_right for confidence, is_right in found if confidence >= lowest]
        name = f"Tagger(), confidence from {lowest}"
        yield "KLUE NER, precision", name, np.mean(kept)
        yield "KLUE NER, recall", name, sum(kept) / sum(len(e.spans) for e in entities.test)


def one_example_each(homonyms: Homonyms, vectors: Floats) -> float:
    """The nearest example's accuracy, averaged over 50 draws, then senses, then words."""
    rng, vectors, by_word = np.random.default_rng(0), unit_length(vectors), []
    for senses in homonyms.words:
        right = []
        for _ in range(50):
            drawn = [rng.permutation(rows) for rows in senses]
            examples = vectors[[rows[0] for rows in drawn]]
            right += [
                ((vectors[rows[1:]] @ examples.T).argmax(1) == n).mean()
                for n, rows in enumerate(drawn)
            ]
        by_word.append(np.mean(right))
    return float(np.mean(by_word))


def senses(data: Path, model: str | None) -> Rows:
    homonyms, task = Homonyms.read(homonym_file(data)), "Senses from one example each"
    layers, _ = homonyms.vectors(hugging_face_encoder(XLM_R))
    yield (
        task,
        "XLM-R base, centred, best layer",
        max(one_example_each(homonyms, v) for v in layers.swapaxes(0, 1)),
    )
    found = zip(Embedder.load(model).embed(homonyms.texts), homonyms.spans, strict=True)
    yield (
        task,
        "SenseLabeller's vectors",
        one_example_each(homonyms, np.array([sense_vector(e, *span) for e, span in found])),
    )


def main() -> None:
    parts = {
        part.__name__: part
        for part in (few_labels, many_labels, several_labels, prediction_rate, tagging, senses)
    }
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = flags.parse_args()
    rows = [
        [task, name, 100 * score]
        for part in given.only
        for task, name, score in parts[part](given.data, given.model)
    ]
    print_markdown(["Task", "System", "Score"], rows)


if __name__ == "__main__":
    main()
