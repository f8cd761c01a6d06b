"""Makes an editable install that editors and type checkers can follow.

The top-level folders install as `koelmo.*`, but no folder here is named `koelmo`. An import hook
could map the names, but static tools do not run hooks. So an editable install links each folder
into `.editable/koelmo/`, and puts `.editable` on the path.
"""

import shutil
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class EditableLinks(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            return
        [path_entry] = self.build_config.dev_mode_dirs
        namespace = Path(self.root, path_entry, "koelmo")
        shutil.rmtree(namespace, ignore_errors=True)  # removes the links, not what they lead to
        namespace.mkdir(parents=True)
        for folder in self.build_config.target_config["only-include"]:
            (namespace / folder).symlink_to(Path("..", "..", folder), target_is_directory=True)
