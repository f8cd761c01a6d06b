"""The model card, written from what the run recorded."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from koelmo.model.folder import Manifest
from koelmo.model.text.tokenizer import MAX_SENTENCE_TOKENS
from koelmo.training.loop.checkpoint import History


def model_card(manifest: Manifest) -> str:
    templates = Environment(loader=PackageLoader(__name__), undefined=StrictUndefined)
    templates.filters |= {"commas": "{:,}".format, "as_text": _escape_markdown}
    history = dict(History(**manifest.training)) if manifest.training else {}
    card = templates.get_template("model_card.md" if history else "elmo_card.md").render(
        history, id=manifest.id, network=manifest.network, longest_line=MAX_SENTENCE_TOKENS
    )
    return card.rstrip() + "\n"


def inherited_notes(parent: Manifest) -> str:
    """A continued model holds its parent's weights, so it keeps the parent's credits."""
    notes = (parent.training or {}).get("notes", "")
    quoted = "\n".join(f"> {line}".rstrip() for line in notes.splitlines())
    heading = f"## Notes of `{parent.id}`, whose credits and licence still apply"
    return quoted and f"{heading}\n\n{quoted}"


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))
