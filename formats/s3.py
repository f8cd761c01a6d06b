"""Objects in S3, or in a store that speaks its protocol, with the methods of a `Path` that we use.

Keys are never held here. Each process takes them from the AWS variables or from its machine's role,
so a path can be printed, or sent to another node, without a secret.
"""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO, Literal, Self

import pyarrow as pa
from pyarrow import fs

from koelmo.formats.atomic import write_atomically
from koelmo.formats.errors import FileError
from koelmo.formats.urls import refuse_url

REQUESTS_AT_ONCE = 16

_URL = re.compile(r"s3://([\w.-]+(/[^?]*)?)", re.IGNORECASE)
_READ_AHEAD = 1 << 20  # each read is a request
_ATTEMPTS = 4  # with growing pauses, a few seconds in all
_NO_BUCKET = "there is no such bucket"
_FAILURES = {
    "NETWORK_CONNECTION|REQUEST_TIMEOUT": (
        ConnectionError,
        "the store cannot be reached. Check AWS_ENDPOINT_URL",
    ),
    "ACCESS_DENIED|INVALID_ACCESS_KEY_ID|SIGNATURE_DOES_NOT_MATCH|HTTP status 40[13]": (
        PermissionError,
        "the store refused access. "
        "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and what that key may do",
    ),
    "NO_SUCH_BUCKET|Bucket .* not found": (OSError, _NO_BUCKET),
}


@dataclass(frozen=True, order=True, slots=True)
class S3Path:
    key: str  # the bucket comes first
    endpoint: str = ""  # by default, Amazon's own
    region: str = ""
    listed_as: int | None = field(default=None, compare=False)  # saves a request for its type

    def __str__(self) -> str:
        return f"s3://{self.key}"

    def __truediv__(self, name: str) -> Self:
        return self._at(f"{self.key}/{name}")

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def parents(self) -> list[Self]:
        """The last is the bucket, which has none itself."""
        return [self._at(parent) for parent in PurePosixPath(self.key).parents[:-1]]

    def with_name(self, name: str) -> Self:
        return self.parents[0] / name

    def resolve(self) -> Self:
        return self

    def is_symlink(self) -> bool:
        return False

    def check_store(self) -> None:
        """Raises `FileError` if the store is unreachable, refuses us or lacks the bucket."""
        try:
            if not self.exists():
                with suppress(PermissionError):  # a key may be good for one folder only
                    if not self._bucket().exists():
                        raise OSError(_NO_BUCKET)
        except OSError as error:
            raise FileError(f"{self}: {error}.") from None

    def exists(self) -> bool:
        return self._type() != int(fs.FileType.NotFound)

    def is_dir(self) -> bool:
        return self._type() == int(fs.FileType.Directory)

    def is_file(self) -> bool:
        return self._type() == int(fs.FileType.File)

    def iterdir(self, *, recursive: bool = False) -> Iterator[Self]:
        with self._store() as store:
            found = store.get_file_info(fs.FileSelector(self.key, True, recursive))
        return (self._at(entry.path, int(entry.type)) for entry in found)

    def glob(self, pattern: str) -> Iterator[Self]:
        """Only the last name may be a pattern. As on a disk, a forbidden folder has no match."""
        folder, _, name = f"{self.key}/{pattern}".rpartition("/")
        with suppress(PermissionError):
            yield from (p for p in self._at(folder).iterdir() if PurePosixPath(p.key).match(name))

    def rglob(self, pattern: Literal["*"]) -> Iterator[Self]:
        return self.iterdir(recursive=True)

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        return io.BufferedReader(self.open_for_arrow(), _READ_AHEAD)

    def open_for_arrow(self) -> pa.NativeFile:
        with self._store() as store:
            return store.open_input_file(self.key)

    def etag(self) -> str:
        """The store's own checksum of the object."""
        with self.open_for_arrow() as file:
            return str(file.metadata()["ETag"].decode())

    def read_bytes(self) -> bytes:
        with self._store(), self.open_for_arrow() as file:
            return bytes(file.read())

    def write_bytes(self, content: bytes) -> None:
        with self._store() as store, store.open_output_stream(self.key, None) as stream:
            stream.write(content)

    def touch(self) -> None:
        self.write_bytes(b"")

    def copy_to(self, target: "Location") -> None:
        """Between objects, the store does the copying."""
        with self._store() as store:
            if isinstance(target, Path):
                fs.copy_files(self.key, target, source_filesystem=store)
            else:
                store.copy_file(self.key, target.key)

    def remove(self) -> None:
        """An object or a whole folder, if there is one."""
        with suppress(FileNotFoundError), self._store() as store:
            (store.delete_dir if self.is_dir() else store.delete_file)(self.key)

    def _at(self, key: str | PurePosixPath, listed_as: int | None = None) -> Self:
        return replace(self, key=str(key), listed_as=listed_as)

    def _bucket(self) -> Self:
        return self._at(self.key.partition("/")[0])

    def _type(self) -> int:
        with self._store() as store:
            return self.listed_as or int(store.get_file_info(self.key).type)

    @contextmanager
    def _store(self) -> Iterator[fs.FileSystem]:
        """Puts the usual failures into plain words."""
        try:
            yield _connected(self._bucket())
        except (OSError, pa.ArrowException) as error:
            for sign, (kind, advice) in _FAILURES.items():
                if re.search(sign, str(error)):
                    raise kind(advice) from None
            raise error if isinstance(error, OSError) else OSError(str(error)) from None


Location = Path | S3Path


def location(typed: str | Path) -> Location:
    """What a user's path or s3:// URL names. A refusal does not repeat a URL: it may hold a key."""
    if not str(typed).lower().startswith("s3://"):
        refuse_url(typed)
        return Path(typed)
    if not (url := _URL.fullmatch(str(typed))):
        raise FileError(
            "write the URL as s3://BUCKET/PATH. Keys and the endpoint go in AWS_ACCESS_KEY_ID, "
            "AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
        )
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL", "")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION", "")
    return S3Path(str(PurePosixPath(url[1])), endpoint.rstrip("/"), region)


def write_whole(path: Location, content: bytes) -> None:
    """A file or an object that appears whole or not at all."""
    if isinstance(path, Path):
        write_atomically(path, content)
    else:
        path.write_bytes(content)


@cache
def _connected(bucket: S3Path) -> fs.FileSystem:
    # Only Amazon can be asked for a bucket's region, so it is not asked about another store's.
    region = (bucket.region or "us-east-1") if bucket.endpoint else fs.resolve_s3_region(bucket.key)
    return fs.S3FileSystem(
        endpoint_override=bucket.endpoint or None,
        region=region,
        retry_strategy=fs.AwsStandardS3RetryStrategy(_ATTEMPTS),
        connect_timeout=5,
        request_timeout=60,
        allow_delayed_open=True,  # a small object then takes one request, not three
    )
