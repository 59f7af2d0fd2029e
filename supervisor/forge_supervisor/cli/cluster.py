"""The options that a supervisor and its workers share."""

from typing import Annotated

from typer import Option

TemporalOption = Annotated[
    str | None,
    Option(metavar="HOST:PORT", help="The Temporal server through which workers get their orders."),
]
RemoteOption = Annotated[
    str | None, Option(metavar="URL", help="The git remote that carries code to workers. Default: origin.")
]
NamespaceOption = Annotated[
    str | None, Option(metavar="NAME", help="Temporal's namespace. Default: default.")
]
TaskQueueOption = Annotated[
    str | None, Option(metavar="NAME", help="Temporal's task queue. Default: named after the remote.")
]
TlsOption = Annotated[bool, Option("--tls", help="Reach Temporal over TLS.")]
