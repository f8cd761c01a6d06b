"""The model card, written from what the run recorded."""

import re

from koelmo.model.config import NetworkConfig
from koelmo.model.folder import Manifest
from koelmo.model.text.tokenizer import MAX_SENTENCE_TOKENS
from koelmo.training.loop.checkpoint import History


def model_card(manifest: Manifest, history: History) -> str:
    network, recipe, progress = manifest.network, history.recipe, history.progress
    assert isinstance(network, NetworkConfig)
    start = (
        f"continued from `{history.started_from}`"
        if history.started_from
        else f"started from skip-gram vectors over at most {recipe.skip_gram_tokens:,} tokens"
    )
    perplexity = "not measured"
    if progress.perplexity:
        perplexity = "{:.1f} forward, {:.1f} backward".format(*progress.perplexity)
    files = "\n".join(f"| {_literal(file.name)} | {file.weight:g} |" for file in history.corpus)
    cut = (
        f" Only each file's first {recipe.lines_per_file:,} lines were read."
        if recipe.lines_per_file
        else ""
    )
    return (
        f"""\
# {manifest.id}

A koelmo model: {2 * network.width} numbers for each token, in its context. Open it with
`koelmo.model.Embedder.load(folder)` or `koelmo serve --model FOLDER`.

## Network

| Layer | What it is |
| --- | --- |
| 0 | No context: {network.filters} character filters and {network.highways} highway layer(s), \
joined with a table of {network.pieces:,} pieces |
| 1 to {network.depth} | A stack for each direction: \
{network.hidden} {network.cell.upper()} cells per layer |
| {network.top_layer} (default) | Both stacks joined, with the words \
up to {network.reach} tokens away and their CCA vectors, \
from a table of {network.terms:,} pieces and pairs |

## Recipe

The run was {start}. It trained on the next token in each
direction, on picking content words from their two sides (cloze), on word identity and, for a
sample of a Korean corpus, on Kiwi's morpheme tags.

| | |
| --- | --- |
| Trained for | {progress.seconds / 60:.1f} minutes: {progress.steps:,} steps, \
{progress.tokens:,} tokens, {progress.epochs:.2f} epochs |
| Optimiser | Adam at {recipe.learning_rate:g}, warmed up and then decayed to zero; \
{recipe.batch_tokens:,} tokens per batch; seed {recipe.seed} |
| Held-out perplexity, per piece | {perplexity} |

## Data

A file's weight is how often an epoch reads it. One sentence in a hundred was held out.{cut}

| File | Weight |
| --- | --- |
{files}

## Limits

- Vectors can be compared only with vectors of the same model id, layer and merge.
- The model knows the senses that its corpus uses, and shares that corpus's biases.
- Training saw single lines of up to {MAX_SENTENCE_TOKENS} tokens. \
Longer texts work, with mostly local context.

{history.notes}""".rstrip()
        + "\n"
    )


def inherited_notes(parent: Manifest) -> str:
    """A continued model holds its parent's weights, so it owes the same credits."""
    notes = (parent.training or {}).get("notes", "")
    quoted = "\n".join(f"> {line}".rstrip() for line in notes.splitlines())
    return (
        quoted and f"## Notes of `{parent.id}`, whose credits and licence still apply\n\n{quoted}"
    )


def _literal(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))
