"""Installs the top-level folders as `koelmo.*`, though no folder here is named `koelmo`.

A wheel gets `front_door.py` as the package's `__init__.py`. For an editable install, an import hook
could map the names, but editors and type checkers do not run hooks. So each folder and file is
linked into `.editable/koelmo/`, and `.editable` is put on the path.
"""

import shutil
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_INSTALLED_NAMES = {"front_door.py": "__init__.py", "py.typed": "py.typed"}


class KoelmoPackage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            for file, name in _INSTALLED_NAMES.items():
                build_data["force_include"][file] = name  # `sources` puts it under koelmo/
            return
        [path_entry] = self.build_config.dev_mode_dirs
        package = Path(self.root, path_entry, "koelmo")
        shutil.rmtree(package, ignore_errors=True)  # removes the links, not what they lead to
        package.mkdir(parents=True)
        for folder in self.build_config.target_config["only-include"]:
            (package / folder).symlink_to(Path("..", "..", folder), target_is_directory=True)
        for file, name in _INSTALLED_NAMES.items():
            (package / name).symlink_to(Path("..", "..", file))
