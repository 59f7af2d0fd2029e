"""Standard streams that outlive their reader, so that `| head` changes neither the work nor the exit code."""

import io
import sys
from typing import Any, TextIO


class _Outlet(io.FileIO):
    reader_left = False

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except (BrokenPipeError, ConnectionResetError):
            self.reader_left = True
            return len(data)


def _forgiving(stream: TextIO) -> TextIO:
    try:
        outlet = _Outlet(stream.fileno(), "w", closefd=False)
    except (AttributeError, OSError):
        # It was closed from the start, or is no file.
        return stream
    return io.TextIOWrapper(io.BufferedWriter(outlet), stream.encoding, "replace", line_buffering=True)


def install() -> None:
    sys.stdout, sys.stderr = _forgiving(sys.stdout), _forgiving(sys.stderr)


def reader_left() -> bool:
    """A command that prints for ever ends on this."""
    outlet = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return isinstance(outlet, _Outlet) and outlet.reader_left
