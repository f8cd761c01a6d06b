"""`koelmo evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from koelmo.cli import flags
from koelmo.cli.printing import print_table
from koelmo.downstream import TaskError
from koelmo.downstream.evaluation.scores import Score
from koelmo.formats.atomic import write_atomically
from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder

Pair = tuple[Path, Path] | None


def evaluate(
    homonyms: Annotated[
        Path | None, Option(help="A table of word, sense, text, start, end.")
    ] = None,
    senses: Annotated[
        Path | None, Option(help="A table of word, entry, text, start, end: dictionary senses.")
    ] = None,
    table: Annotated[
        Path | None, Option(help="With --senses: a sense table, if not the bundled one.")
    ] = None,
    perplexity: Annotated[Path | None, Option(help="Text that the model has not seen.")] = None,
    pos: Annotated[Pair, Option(metavar="TRAIN TEST", help="CoNLL-U files.")] = None,
    classify: Annotated[Pair, Option(metavar="TRAIN TEST", help="Labelled tables.")] = None,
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
    """Score a model on labelled files, beside baselines, with 95% intervals."""
    flags.check_unused(to_json, overwrite=overwrite)
    of_vectors = homonyms or perplexity or pos or classify or similarity
    if not (of_vectors or senses):
        raise TaskError(
            "name a file to score on: --senses, --homonyms, --perplexity, --pos, --classify or "
            "--similarity"
        )
    folder, scores = ModelFolder(model), list[Score]()
    if senses:
        from koelmo.downstream.evaluation.dictionary_senses import read_labelled_uses, sense_scores
        from koelmo.downstream.senses.tagger import SenseTagger

        tagger = SenseTagger.load(table, device=device, threads=threads)
        if tagger.model_id != folder.manifest.id:
            raise TaskError(
                f"the sense table is for {tagger.model_id}, not {folder.manifest.id}. Give --model "
                "and a --table that `koelmo senses build` made for it."
            )
        scores += sense_scores(read_labelled_uses(senses), tagger)
    if of_vectors:
        from koelmo.downstream.evaluation import run

        scores += run.evaluate(
            folder,
            Embedder(folder, device, threads),
            run.Files(homonyms, perplexity, pos, classify, similarity, column, label, labels),
            run.Baselines(corpus or [], corpus_lines, vectors or [], encoder or []),
        )
    print(folder.manifest.id)
    for measure in dict.fromkeys(score.measure for score in scores):
        rows = [
            [f"{s.system} {s.view}", f"{s.value:5.1f}", f"{s.low:.1f} to {s.high:.1f}"]
            for s in scores
            if s.measure == measure
        ]
        print()
        print_table([[measure.capitalize(), "Score", "95% interval"], *rows])
    if to_json:
        report = {
            "format_version": 1,
            "model": folder.manifest.id,
            "scores": list(map(asdict, scores)),
        }
        write_atomically(to_json, json.dumps(report, indent=2).encode())
