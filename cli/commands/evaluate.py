"""`koelmo evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from koelmo.cli import flags
from koelmo.cli.printing import print_table, title
from koelmo.cli.score_flags import HomonymTable, LabelledTables, Only, Pair, Skip, set_names
from koelmo.downstream import TaskError
from koelmo.evaluation.perplexity import BITS_PER_CHARACTER, perplexity_scores
from koelmo.evaluation.scores import Score
from koelmo.formats.atomic import write_atomically
from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder


def evaluate(
    folder: Annotated[
        Path | None,
        Argument(help="A folder of the standard sets, laid out as docs/quality.md describes."),
    ] = None,
    only: Only = None,
    skip: Skip = None,
    every_layer: Annotated[
        bool, Option("--every-layer", help="Score each single layer on the folder's sets too.")
    ] = False,
    no_baselines: Annotated[
        bool, Option("--no-baselines", help="Score the model alone, which is quicker.")
    ] = False,
    homonyms: HomonymTable = None,
    senses: Annotated[
        Path | None, Option(help="A table of word, entry, text, start, end: dictionary senses.")
    ] = None,
    reading: Annotated[
        Path | None, Option(help="JSON Lines of text and words: every word's definition.")
    ] = None,
    table: Annotated[
        Path | None, Option(help="For dictionary senses: a sense table, if not the bundled one.")
    ] = None,
    perplexity: Annotated[Path | None, Option(help="Text that the model has not seen.")] = None,
    pos: Annotated[Pair, Option(metavar="TRAIN TEST", help="CoNLL-U files.")] = None,
    classify: LabelledTables = None,
    similarity: Annotated[Path | None, Option(help="A table of a, b, score, as KorSTS.")] = None,
    column: flags.Column = None,
    label: flags.Label = None,
    labels: Annotated[
        int | None, Option(min=2, help="Classify from only the first this many.")
    ] = None,
    corpus: Annotated[
        list[Path] | None, Option(help="Train Word2Vec and FastText on this text.")
    ] = None,
    corpus_lines: Annotated[int, Option(min=1, help="Of each --corpus file.")] = 50_000,
    vectors: Annotated[
        list[Path] | None, Option(help="Vectors in word2vec's or GloVe's text format.")
    ] = None,
    encoder: Annotated[
        list[str] | None, Option(help="A Hugging Face encoder's name or folder.")
    ] = None,
    to_json: Annotated[Path | None, Option("--json", help="Also write the scores here.")] = None,
    overwrite: flags.Overwrite = False,
    model: flags.Model = None,
    device: flags.Device = "auto",
    threads: flags.Threads = None,
) -> None:
    """Score a model on the standard sets or on your files, beside baselines."""
    flags.check_unused(to_json, overwrite=overwrite)
    of_vectors = homonyms or perplexity or pos or classify or similarity
    if not (folder or of_vectors or senses or reading):
        raise TaskError(
            "name a folder of the standard sets, or a file to score on: --reading, --senses, "
            "--homonyms, --perplexity, --pos, --classify or --similarity"
        )
    if folder and (of_vectors or senses or reading or column or label or labels):
        raise TaskError("a folder's sets are fixed. Score your own files in a separate command.")
    if not folder and (only or skip):
        raise TaskError("--only and --skip choose among a folder's sets, so name the folder")
    if no_baselines and (corpus or vectors or encoder):
        raise TaskError("--no-baselines leaves no use for --corpus, --vectors or --encoder")

    scored, scores, headlines = ModelFolder(model), list[Score](), []
    if senses or reading:
        from koelmo.evaluation import dictionary_senses
        from koelmo.evaluation.reading import Reading

        tagger = dictionary_senses.sense_tagger_for(scored, table, device, threads)
        scores += Reading(reading).scores(tagger) if reading else []
        if senses:
            uses = dictionary_senses.read_labelled_uses(senses)
            scores += dictionary_senses.sense_scores(uses, tagger)
    if folder or of_vectors:
        from koelmo.evaluation.frozen_vectors import Baselines, Test, vector_scores
        from koelmo.evaluation.homonyms import Homonyms
        from koelmo.evaluation.probes import Classification, PartsOfSpeech
        from koelmo.evaluation.similarity import Similarity
        from koelmo.evaluation.suite import Suite

        given = Baselines(corpus or [], corpus_lines, vectors or [], encoder or [])
        baselines = None if no_baselines else given
        if folder:
            suite = Suite.read(folder, set_names(only), set_names(skip))
            scores = suite.scores(scored, baselines, device, threads, every_layer, table)
            headlines = list(suite.headlines(scores))
        else:
            tests: list[Test] = [Homonyms.read(homonyms)] if homonyms else []
            tests += [PartsOfSpeech(*pos)] if pos else []
            tests += [Classification(*classify, column, label, labels)] if classify else []
            tests += [Similarity(similarity)] if similarity else []
            embedder = Embedder(scored, device, threads)
            scores += perplexity_scores(scored, embedder, perplexity) if perplexity else []
            scores += vector_scores(tests, scored, embedder, baselines)

    print(model_id := scored.manifest.id)
    for measure in dict.fromkeys(score.measure for score in scores):
        rows = [[f"{s.system} {s.view}", *_figures(s)] for s in scores if s.measure == measure]
        print()
        print_table([[title(measure), "Score", "95% interval"], *rows])
    if headlines:
        rows = [
            [title(ours.measure), ours.view, *_figures(ours), _named(other) if other else ""]
            for ours, other in headlines
        ]
        print()
        print_table([["Summary", "With", "Score", "95% interval", "Best baseline"], *rows])
    if to_json:
        report = {"format_version": 1, "model": model_id, "scores": list(map(asdict, scores))}
        write_atomically(to_json, json.dumps(report, indent=2).encode())


def _named(score: Score) -> str:
    return f"{score.value:.1f} {score.system} {score.view}"


def _figures(score: Score) -> list[str]:
    digits = 2 if score.measure == BITS_PER_CHARACTER else 1
    return [f"{score.value:5.{digits}f}", f"{score.low:.{digits}f} to {score.high:.{digits}f}"]
