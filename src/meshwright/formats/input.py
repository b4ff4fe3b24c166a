"""One file on its way to a reader: unpacked, decoded and held to the limits."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Any

from meshwright.document import Failure
from meshwright.errors import DataError
from meshwright.formats import limits
from meshwright.formats.fields import one_line

HEAD = limits.MB  # how much of a file tells its format and encoding
BLOCK = 1 << 18
STRAY_BYTES = "holds bytes of another encoding; save the file as UTF-8"
ENCODINGS = ["utf-8", "cp1252", "latin-1"]  # tried in this order where no byte-order mark tells
# UTF-8's letters and signs, but not what Windows-1252 may mean, such as "Å²" or "É\xa0:".
_UTF_8 = re.compile(
    rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf](?<!\xc5[\x92\x94\x96\x97\xa0\xb2\xb3\xb7])"
    rb"|[\xe2\xef][\x80-\xbf]{2}|[\xe3-\xed][\x80-\xbf]{2}[\xe3-\xed][\x80-\xbf]{2}"
)


class _Rewound(io.RawIOBase):
    """A stream read from its start again, which a pipe cannot do by itself."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self.head, self.rest, self.given = io.BytesIO(head), rest, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self.head.readinto(buffer) or self.rest.readinto(buffer)
        self.given += size
        return size


class _Unpacked(io.RawIOBase):
    """The content of a gzip stream."""

    def __init__(self, packed: _Rewound, name: str) -> None:
        self.packed, self.name, self.given = packed, name, 0
        self.file = gzip.GzipFile(fileobj=io.BufferedReader(packed, 8192))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self.file.readinto(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise DataError(
                f"{self.name}: the gzip data is truncated or damaged after byte "
                f"{self.packed.given:,}; download or copy it again"
            ) from error
        self.given += size
        if limits.inflated(self.given, self.packed.given):
            raise DataError(f"{self.name}: {limits.INFLATED}")
        return size


class _Unmixed(io.RawIOBase):
    """Refuses UTF-8 within a Windows-1252 stream, which would decode to other letters unnoticed."""

    def __init__(self, stream: io.BufferedReader, file: "Input") -> None:
        self.stream, self.file, self.line, self.tail = stream, file, 1, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self.stream.readinto(buffer)
        data = self.tail + bytes(buffer[:size])
        if found := _UTF_8.search(data):
            raise self.refusal(self.line + data.count(b"\n", 0, found.start()))
        self.tail = data[-5:]  # a letter may lie across two blocks
        self.line += data[:-5].count(b"\n")
        return size

    def refusal(self, utf_8_line: int) -> DataError:
        clean = re.split(
            "[\udc80-\udcff]", self.file.head.decode(errors="surrogateescape"), maxsplit=1
        )[0]
        line = clean.count("\n") + 1
        return self.file.refusal(
            f"holds another encoding than the UTF-8 of line {utf_8_line}; mend it or, if exports "
            "were joined, give them as separate files",
            f"line {line}",
        )


class Input:
    """Its content can be taken once: by `text`, `lines`, `blocks`, `whole` or `package`."""

    def __init__(
        self,
        stream: IO[bytes],
        name: str,
        columns: Mapping[str, str] | None = None,
        keep_source: bool = True,
        path: Path | None = None,
    ) -> None:
        self.path = path  # None for an upload or standard input
        self.name, self.columns, self.keep_source = name, columns or {}, keep_source
        self.head = stream.read(HEAD)
        if self.head.startswith(b"\x1f\x8b"):
            stream = io.BufferedReader(_Unpacked(_Rewound(self.head, stream), name), BLOCK)
            self.head = stream.read(HEAD)
        self._stream: io.BufferedReader = io.BufferedReader(_Rewound(self.head, stream), BLOCK)

    @property
    def file_name(self) -> str:
        """The id of a document that is a whole file."""
        return one_line(PurePath(self.name).name.removesuffix(".gz"))

    def kept(self, format: str) -> str:
        """The format to note in a record's source; empty where no source is wanted."""
        return format if self.keep_source else ""

    @cached_property
    def encoding(self) -> str:
        # Not a statistical guesser: those take valid UTF-8 with one Greek letter for cp1252.
        from bs4.dammit import UnicodeDammit

        end = len(self.head)
        while len(self.head) == HEAD and not self.head[end - 2 : end].isascii():
            end -= 2  # the head may stop inside a character
        sample = self.head[:end] + bytes(4)  # the library logs a warning if there is no text
        name = UnicodeDammit(sample, user_encodings=ENCODINGS).original_encoding or "utf-8"
        # Latin-1 only keeps the library from guessing further.
        ours = {"utf-8": "utf-8-sig", "latin-1": "cp1252"}
        return ours.get(name) or name.removesuffix("le").removesuffix("be")

    @cached_property
    def opening(self) -> str:
        """The head as text, with plain line ends."""
        return io.TextIOWrapper(io.BytesIO(self.head), self.encoding, "replace").read()

    def text(self) -> IO[str]:
        # A stray byte becomes a lone surrogate, which `intact` pins on its own record.
        errors = "replace" if self.encoding in ("utf-16", "utf-32") else "surrogateescape"
        stream = self._stream
        if self.encoding == "cp1252":
            stream = io.BufferedReader(_Unmixed(stream, self), BLOCK)
        return io.TextIOWrapper(stream, self.encoding, errors)

    def lines(self) -> Iterator[str]:
        """Lines that end in a line feed, whichever line ends the file has."""
        for number, line in enumerate(iter(partial(self.text().readline, limits.RECORD), ""), 1):
            if len(line) == limits.RECORD:
                raise self.refusal(f"is {limits.TOO_LONG}", f"line {number}")
            yield line.lstrip("\ufeff")  # joined files have a byte-order mark each

    def blocks(self) -> Iterator[bytes]:
        """The content in UTF-8, cut anywhere."""
        if self.encoding == "utf-8-sig":
            return iter(partial(self._stream.read, BLOCK), b"")
        blocks = iter(partial(self.text().read, BLOCK), "")
        return (block.encode(errors="surrogateescape") for block in blocks)

    def whole(self) -> str:
        """The text of a file that is one document."""
        text = self.text().read(limits.RECORD)
        if len(text) == limits.RECORD:
            raise self.refusal(f"the document is {limits.TOO_LONG}")
        try:
            return intact(text)
        except ValueError as error:
            raise self.refusal(str(error)) from error

    def package(self) -> bytes:
        """The bytes of a file whose library needs all of it."""
        data = self._stream.read(limits.PACKAGE)
        if len(data) == limits.PACKAGE:
            raise self.refusal(f"is over the limit of {limits.PACKAGE // limits.MB} MB; split it")
        return data

    def refusal(self, problem: str, place: str = "") -> DataError:
        """The error for a file that cannot be read any further."""
        return DataError(self._message(problem, place))

    def truncation(self, place: str) -> DataError:
        return self.refusal("the file is truncated; export or download it again", place)

    def failure(self, problem: object, place: str, id: str = "", source: Any = None) -> Failure:
        """What stands for one bad record."""
        return Failure(one_line(id[:200]), self._message(problem, place), source)

    def _message(self, problem: object, place: str) -> str:
        message = f"{self.name}, {place}: {problem}" if place else f"{self.name}: {problem}"
        return one_line(message[:2000])


@contextmanager
def opened(
    path: Path, columns: Mapping[str, str] | None = None, keep_source: bool = True
) -> Iterator[Input]:
    try:
        with path.open("rb") as stream:
            yield Input(stream, str(path), columns, keep_source, path)
    except OSError as error:
        raise DataError(f"{path}: cannot be read ({error.strerror or error})") from error


def intact(text: str) -> str:
    """Raises ValueError for text that held bytes outside the file's encoding."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError(STRAY_BYTES) from None
    return text
