"""What the readers of tagged files yield."""

from dataclasses import dataclass, field
from pathlib import Path

from koelmo.formats.errors import FileError


@dataclass(frozen=True)
class Sentence:
    line: int
    tokens: list[str]
    tags: list[str]
    spaces_after: list[bool]
    metadata: dict[str, str] = field(default_factory=dict)  # its `# name = value` comments
    fault: str | None = None
    spacing_known: bool = True  # if not, `spaces_after` puts a space after every token

    @classmethod
    def faulty(cls, line: int, fault: str) -> "Sentence":
        return cls(line, [], [], [], fault=fault)

    def checked(self, path: Path) -> "Sentence":
        if self.fault:
            raise FileError.at(path, self.line, self.fault)
        return self
