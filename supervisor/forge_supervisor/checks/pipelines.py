"""Reading shell pipelines, and making the command before a closing `tail`, `head`, `tee` or `cat` decide."""

from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_FILTERS = ("tail", "head", "tee", "cat")
# A runner that `head` cuts off has no verdict, so the rest of its output is read and dropped. Only a command
# that writes without end is cut off, and the 141 of the stage that did so says that this is no failure.
_HELPERS = (
    'forge_drain() { [ "$(head -c 8000000 | wc -c)" -lt 8000000 ] || return 141; }; '
    'forge_verdict() { local s; case " ${*:3} " in *" 141 "*) return 0 ;; esac; '
    'for s; do [ "$s" = 0 ] || return "$s"; done; }; '
)


def parse_shell(script: str) -> Node:
    return Parser(Language(tree_sitter_bash.language())).parse(script.encode(errors="replace")).root_node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def descendants(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def closing_filters(stages: list[Node]) -> list[Node]:
    """The stages at the end that only show what they are given. The first stage is never one."""
    at = len(stages)
    while at > 1 and _program(stages[at - 1]) in _FILTERS:
        at -= 1
    return stages[at:]


def with_true_status(script: str) -> str:
    """The same script for bash. `pipefail` would not do: it changes what `! cmd | grep x` means."""
    if "|" not in script or "PIPESTATUS" in script:
        return script
    insertions: list[tuple[int, str]] = []
    for node in descendants(parse_shell(script)):
        if node.type != "pipeline" or node.has_error or _is_continued(node):
            continue
        stages = _stages(node)
        filters = closing_filters(stages)
        if not filters:
            continue
        insertions.append((_start(stages[0]), "{ "))
        for stage in filters:
            if _program(stage) == "head":
                insertions += [(stage.start_byte, "{ "), (_end(stage), " && forge_drain; }")]
        verdict = f'; forge_verdict $? "${{PIPESTATUS[@]: -{len(filters) + 1}}}"; }}'
        insertions.append((_end(node), verdict))
    if not insertions:
        return script
    source = bytearray(script.encode(errors="replace"))
    # Insertions at one place keep their order.
    insertions.sort(key=lambda insertion: insertion[0])
    for at, text in reversed(insertions):
        source[at:at] = text.encode()
    return _HELPERS + source.decode()


def _program(stage: Node) -> str:
    command = stage.child_by_field_name("body") if stage.type == "redirected_statement" else stage
    return text_of(command and command.child_by_field_name("name")).rpartition("/")[2]


# The grammar hangs a redirection on all that precedes it, so `a && b 2>&1 | c` comes out as `(a && b) 2>&1 | c`.
# It also puts whatever follows `<<EOF` inside the here-document. The functions below undo both.


def _stages(node: Node) -> list[Node]:
    if node.type == "redirected_statement" and node.named_children[0].type in ("pipeline", "list"):
        return _stages(node.named_children[0])
    if node.type == "list":
        return _stages(node.named_children[-1])
    if node.type != "pipeline":
        return [node]
    parts = [child for child in node.named_children if child.type != "comment"]
    stages = [stage for part in parts for stage in _stages(part)]
    if node.parent and node.parent.type == "heredoc_redirect" and node.parent.parent:
        return _stages(node.parent.parent) + stages
    return stages


def _is_continued(pipeline: Node) -> bool:
    node = pipeline.parent
    while node and node.type in ("redirected_statement", "list"):
        if node.type == "list" and node.end_byte > _end(pipeline):
            return False
        node = node.parent
    return bool(node and node.type == "pipeline" and node.children[0].is_named)


def _start(stage: Node) -> int:
    if stage.type in ("redirected_statement", "negated_command"):
        return _start(stage.named_children[0])
    return stage.start_byte


def _end(node: Node) -> int:
    """With the redirections that follow it."""
    end = node.end_byte
    while node.parent and node.end_byte == end:
        if node.next_sibling and node.next_sibling.type == "file_redirect":
            return node.parent.end_byte
        node = node.parent
    return end
