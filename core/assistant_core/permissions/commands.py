"""Shell commands: how a rule's scope matches them, and what they name."""

import os
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import iglob
from itertools import islice
from pathlib import Path

from assistant_core.permissions.places import real

# Words, and quoted text in which the shell expands nothing: no chaining, substitution or redirection.
# No comment either, since a quote inside one is no quote.
_SIMPLE = re.compile(r"""(?:[^#;&|<>(){}$`\\'"\x00-\x08\x0a-\x1f]|'[^']*'|"[^"$`\\]*"|\\[^\n])*""")
_SIMPLE_ON_WINDOWS = re.compile(r"""[^;&|<>()%^!'\x00-\x1f]*""")
_VIEWERS = r"ls|cat|head|tail|wc|grep|pwd|echo|df|du|stat|diff|which|whoami|uname|ps"
_WITH_SUBCOMMANDS = r"git|gh|npm|pnpm|yarn|cargo|go|uv|pip3?|poetry|docker|kubectl|brew|apt|systemctl|make"
_INTERPRETERS = r"(?:ba|z|da)?sh|python[\d.]*|node|perl|ruby|npx"
_OPEN_ENDED = r"rm|mv|dd|shred|chmod|chown|sudo|doas|su|eval|env|xargs|find"
_NO_PATH = re.compile(r"^-|^\w+://|\x00|^/dev/std(?:in|out|err)$")
MOST_MATCHES = 10_000  # of one wildcard


def simple_words(command: str) -> list[str]:
    """The words of a command that runs one program and nothing else; otherwise none."""
    command = command.strip()
    if os.name == "nt":
        return command.split() if _SIMPLE_ON_WINDOWS.fullmatch(command) else []
    return shlex.split(command) if _SIMPLE.fullmatch(command) else []


def admits(scope: str, command: str) -> bool:
    """Whether an allow rule covers a command: it is that very command, or a simple one that starts with it."""
    if scope == command.strip():
        return True
    words, prefix = simple_words(command), simple_words(_without_star(scope))
    return bool(words) and (scope == "*" or (bool(prefix) and words[: len(prefix)] == prefix))


def forbids(scope: str, command: str) -> bool:
    """Whether a deny rule's words come in order in a command, be it after `sudo`, in a chain or inside quotes."""
    words = iter(_split(command.lower()))
    return all(
        any(fnmatchcase(word, wanted) or fnmatchcase(os.path.basename(word), wanted) for word in words)
        for wanted in _split(_without_star(scope).lower())
    )


def prefix_of(command: str) -> str:
    """The scope to suggest: as much of the command as says what it does."""
    words = simple_words(command)
    if only_looks(command):
        return words[0]
    if len(words) > 1 and re.fullmatch(_WITH_SUBCOMMANDS, words[0]) and re.fullmatch(r"\w[\w-]*", words[1]):
        return shlex.join(words if words[1] in ("run", "exec", "x") else words[:2])
    return shlex.join(words) or command.strip()


def is_safe_prefix(command: str) -> bool:
    """Whether the command stays what it is when more words follow. `rm a` and a bare `python` do not."""
    words = simple_words(command)
    program = os.path.basename(words[0]) if words else ""
    return not re.fullmatch(_OPEN_ENDED, program) and not (len(words) == 1 and re.fullmatch(_INTERPRETERS, program))


def only_looks(command: str) -> bool:
    words = simple_words(command)
    return bool(words and re.fullmatch(_VIEWERS, words[0]))


def paths_in(command: str, folder: Path) -> Iterator[str]:
    """The real path of every argument, were it a path, with variables and wildcards expanded."""
    command = os.path.expandvars(re.sub(r"\$PWD\b|\$\{PWD\}", ".", command))
    quoted = [single or double for single, double in re.findall(r"""'([^']*)'|"([^"]*)\"""", command)]
    arguments = simple_words(command)[1:]
    if not arguments or any(re.fullmatch(r"-\w*[ce]", word) for word in arguments):  # as in `sh -c CODE`
        arguments += [*_split(command)[1:], *quoted]
    words = dict.fromkeys(part for word in arguments for part in (word, *re.split(r"[=@]|:(?!//)", word)[1:]))
    for word in words:
        if word and not _NO_PATH.search(word):
            matches = islice(iglob(os.path.expanduser(word), root_dir=folder), MOST_MATCHES)
            yield from dict.fromkeys(real(path, folder) for path in (word, *matches))


def addresses_in(command: str) -> list[str]:
    return re.findall(r"https?://[\w.-]+(?::\d{1,5}\b)?", command)


def _without_star(scope: str) -> str:
    """`git *` and `git:*` are usual spellings of the prefix `git`."""
    return re.sub(r"[ :]\*$", "", scope)


def _split(command: str) -> list[str]:
    unquoted = re.sub(r"""['"]""" if os.name == "nt" else r"""\\\n|['"\\]""", "", command)
    return re.findall(r"[^\s;&|<>(){}`$,]+", unquoted)
