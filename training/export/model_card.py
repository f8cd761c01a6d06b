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
    if history.adaptation and (added := history.adaptation.new_words):
        start += f", with {added:,} new words whose vectors come from their contexts"
    prototypes = f", and {network.prototypes:,} senses have a prototype" * bool(network.prototypes)
    perplexity = "not measured"
    if progress.perplexity:
        perplexity = "{:.1f} forward, {:.1f} backward".format(*progress.perplexity)
    files = "\n".join(
        f"| {_escape_markdown(file.name)} | {file.weight:g} |" for file in history.corpus
    )
    cut = (
        f" Only each file's first {recipe.lines_per_file:,} lines were read."
        if recipe.lines_per_file
        else ""
    )
    return (
        f"""\
# {manifest.id}

A koelmo model: {2 * network.width} numbers per token, which depend on its context. Open it with
`koelmo.model.Embedder.load(folder)` or `koelmo serve --model FOLDER`.

## Network

| Layer | What it is |
| --- | --- |
| 0 | No context: {network.filters} character filters and {network.highways} highway layer(s), \
added to a word vector from a table of {network.pieces:,} pieces |
| 1 to {network.depth} | A stack for each direction: \
{network.hidden} {network.cell.upper()} units per layer |
| {network.top_layer} (default) | The joint layer. It reads both stacks, and the word vectors \
and topic vectors up to {network.reach} tokens away. \
The topic table has {network.terms:,} pieces and bigrams{prototypes} |

## Recipe

The run was {start}. It had four losses: the next token in each
direction, guessing a noun or verb from its context (cloze), recovering a token's word vector
(identity) and, for a sample of a Korean corpus, Kiwi's morpheme tags.

| | |
| --- | --- |
| Trained for | {progress.seconds / 60:.1f} minutes: {progress.steps:,} steps, \
{progress.tokens:,} tokens, {progress.epochs:.2f} epochs |
| Optimiser | Adam at {recipe.learning_rate:g}, warmed up and then decayed to zero; \
{recipe.batch_tokens:,} tokens per batch and process; seed {recipe.seed} |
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
    """A continued model holds its parent's weights, so it keeps the parent's credits."""
    notes = (parent.training or {}).get("notes", "")
    quoted = "\n".join(f"> {line}".rstrip() for line in notes.splitlines())
    return (
        quoted and f"## Notes of `{parent.id}`, whose credits and licence still apply\n\n{quoted}"
    )


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))
