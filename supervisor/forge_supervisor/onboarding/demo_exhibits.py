"""Excerpts from the requests that the demo's model server received."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from forge_supervisor.rehearsal import Request

_GAUGE = re.compile(r"\[[\d.]+K of [\d.]+K tokens used\]")
_HANDOFF = re.compile(r"^## Handoff.*?(?=^## Rules)", re.MULTILINE | re.DOTALL)


def exhibits(requests: Sequence[Request], spec: str) -> Iterator[str]:
    """Each is left out if no request held it."""
    handed_off = next((request for request in requests if _HANDOFF.search(request.prompt)), None)
    if handed_off is None:
        return
    task = handed_off.prompt.partition("\n")[0]
    earlier = [request for request in requests[: requests.index(handed_off)] if task in request.prompt]
    spec_lines = set(filter(None, spec.splitlines()))
    passage = [line for line in earlier[0].prompt.splitlines() if line in spec_lines]
    gauges = [gauge for request in earlier for gauge in _GAUGE.findall(request.latest)]
    shown = {
        "From the spec, in its brief": "\n".join(passage),
        "The gauge, after each step's results": "\n".join(gauges),
        "The handoff and its working set, in the next session's prompt": _HANDOFF.findall(handed_off.prompt)[
            0
        ],
    }
    yield f"What the model was sent for {task.removeprefix('# ').lower()}\n"
    for title, text in shown.items():
        if text:
            yield f"{title}:\n{textwrap.indent(text.strip(), '  | ', lambda _: True)}\n"
