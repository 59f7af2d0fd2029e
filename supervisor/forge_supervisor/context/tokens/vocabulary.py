"""Finding tiktoken's cl100k vocabulary on disk. Only `download` ever opens a connection."""

import binascii
import hashlib
import itertools
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from forge_supervisor.files import write_atomic

if TYPE_CHECKING:
    import tiktoken

URL = "https://openaipublic.blob.core.windows.net/encodings/cl100k_base.tiktoken"
SHA256 = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
DOWNLOAD_SECONDS = 10
# Part of the encoding's definition, like the ranks.
_PIECES = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)


def cache_path(environment: Mapping[str, str]) -> Path:
    home = Path(environment.get("HOME") or Path.home())
    return (
        Path(environment.get("XDG_CACHE_HOME") or home / ".cache") / "forge-supervisor/cl100k_base.tiktoken"
    )


def find(environment: Mapping[str, str]) -> Path | None:
    """Our copy, or one that tiktoken has cached for another program."""
    theirs = environment.get("TIKTOKEN_CACHE_DIR") or Path(tempfile.gettempdir()) / "data-gym-cache"
    for path in (cache_path(environment), Path(theirs) / hashlib.sha1(URL.encode()).hexdigest()):
        try:
            if hashlib.sha256(path.read_bytes()).hexdigest() == SHA256:
                return path
        except OSError:
            continue
    return None


def load(path: Path) -> "tiktoken.Encoding":
    import tiktoken

    # Each line is a token and its rank, and the checksum vouches that the ranks count up from 0.
    ranks = dict(zip(map(binascii.a2b_base64, path.read_bytes().split()[::2]), itertools.count()))
    encoding = tiktoken.Encoding("cl100k_base", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})
    # It counts from a copy of its own, and holds on to these 13 MB only so that it can be pickled.
    ranks.clear()
    return encoding


def download(environment: Mapping[str, str], url: str = URL) -> Path:
    """Raises OSError if the vocabulary cannot be had."""
    import http.client
    import urllib.request

    try:
        with urllib.request.urlopen(url, timeout=DOWNLOAD_SECONDS) as response:
            data = response.read(4_000_000)
    except http.client.HTTPException as error:
        raise OSError(f"the download broke off ({error!r})") from None
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise OSError("the download has the wrong checksum")
    path = cache_path(environment)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, data, new_mode=0o644)
    return path
