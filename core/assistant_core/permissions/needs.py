"""What a call touches. Tools describe it; the policy decides."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Need:
    """The target of each kind:

    read: a real path, from `Context.path`, or the name of a database connection
    write: a real path
    fetch: a URL
    shell: a command line
    mail: one recipient's address
    database: the name or real path of a database whose rows change
    memory: the text to remember
    """

    kind: Literal["read", "write", "fetch", "shell", "mail", "database", "memory"]
    target: str
    local: bool = False  # for fetch: the host is, or resolves to, a private or loopback address
