"""What a released pickle of a sense tagger holds in place of its table's folder."""

from typing import Any

import orjson

from koelmo.model.store import MODEL, checksums, in_subfolder
from koelmo.senses.legacy.first_table import FILES


def table_files_of(state: dict[str, Any]) -> dict[str, bytes]:
    files = dict(zip(FILES, (state["entries"], state["_arrays"]), strict=True))
    about = {
        "format_version": 1,
        "model_id": state["model"].manifest.id,
        "sha256": checksums(files),
    }
    files["table.json"] = orjson.dumps(
        about, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    )
    return files | in_subfolder(MODEL, state["model"].files())
