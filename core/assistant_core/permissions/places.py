"""Paths: how a rule's scope matches them, which hold secrets, and which make code run later."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from assistant_core.settings.folders import config_folder, data_folder

_SECRET_NAMES = r"""
    (?:[^/]*\.env|\.env[.-](?![^/]*(?:example|sample|template|dist)$)[^/]*|\.envrc|\.dev\.vars
    |[^/]*\.(?:pem|key|p12|pfx|ppk|jks|keystore|kdbx|tfstate)|id_(?:rsa|dsa|ecdsa|ed25519)(?![^/]*\.pub$)[^/]*
    |[._]netrc|\.pgpass|\.my\.cnf|\.npmrc|\.pypirc|\.git-credentials|\.htpasswd|\.vault-token|\.mcp\.json|\.\w+_history
    |\.?credentials(?:\.(?:json|toml|ya?ml))?|\.?secrets?\.(?:json|toml|ya?ml)|(?:client_secret|service.account).*\.json)
"""
_HOME_SECRETS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store", ".docker/config.json", ".cargo/credentials.toml"),
    *(".config/gcloud", ".config/gh", ".config/rclone", ".cache/huggingface/token", ".cache/huggingface/stored_tokens"),
    *(".mozilla", ".config/google-chrome", ".config/chromium", ".local/share/keyrings", "Library/Keychains"),
)
_SECRET_PLACES = rf"/(?:{'|'.join(map(re.escape, _HOME_SECRETS))})(?:/|$)|^/etc/g?shadow|^/proc/\d+/"
_RUNS_LATER = r"""
    /(?:\.git|\.hg|\.husky|\.githooks|\.assistant|\.vscode|\.idea|\.github/workflows|site-packages|node_modules|\.?venv
        |\.local/bin|\.config/(?:autostart|systemd|fish|git)|LaunchAgents|Startup|cron[^/]*(?=/))(?:/|$)
    |/(?:\.(?:bash|zsh|vim|csh)rc|\.(?:bash_|z)?(?:profile|login)|\.zshenv|\.gitconfig|\.pre-commit-config\.yaml
        |mcp\.json|(?:site|user)customize\.py|[^/]*\.pth)$
"""
_is_secret_name = re.compile(_SECRET_NAMES, re.VERBOSE | re.IGNORECASE).fullmatch
_is_secret_place = re.compile(_SECRET_PLACES, re.VERBOSE | re.IGNORECASE).search
_runs_later = re.compile(_RUNS_LATER, re.VERBOSE | re.IGNORECASE).search

# These may be links to files with innocent names, as dotfile managers make them.
_OFTEN_LINKED = (".env", ".envrc", ".mcp.json", "~/.netrc", *(f"~/{name}" for name in _HOME_SECRETS))
_OFTEN_LINKED_CODE = (".git", ".assistant", "~/.bashrc", "~/.zshrc", "~/.profile", "~/.gitconfig")
_OWN_FILES = ("config.toml", "trusted.json", "mcp.json", "tools", "assistant.db", "assistant.db-wal")


class Places:
    """What is special around one working folder. Paths are real, and are text because a search checks very many."""

    def __init__(self, folder: Path, code_files: Iterable[Path] = ()) -> None:
        homes = {config_folder().resolve(), data_folder().resolve()}
        own = [home for home in homes if not folder.is_relative_to(home)]
        own += [home / name for home in homes for name in _OWN_FILES]
        known = (real(path, folder) for path in (*map(str, own), *_OFTEN_LINKED))
        self.secrets = [path for path in known if not _is_environment(path)]
        self._secrets = _as_prefixes(self.secrets)
        self._linked = set(_linked_files(self.secrets))
        self._code = _as_prefixes(real(path, folder) for path in (*map(str, code_files), *_OFTEN_LINKED_CODE))

    def is_secret(self, path: str) -> bool:
        path = slashed(path)
        if _is_secret_name(path.rpartition("/")[2]) and not os.path.isdir(path):
            return True
        if self._linked and _linked_identity(path) in self._linked:
            return True
        return bool(_is_secret_place(path)) or f"{path.lower()}/".startswith(self._secrets)

    def runs_later(self, path: str) -> bool:
        path = slashed(path)
        return self.is_secret(path) or bool(_runs_later(path)) or f"{path.lower()}/".startswith(self._code)


def real(path: str, folder: Path) -> str:
    return os.path.realpath(os.path.join(folder, os.path.expanduser(path)))


def slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def split_scope(scope: str, folder: Path) -> tuple[str, list[str]]:
    """The real path that a scope starts with, and its segments from the first wildcard on."""
    parts = slashed(scope).rstrip("/").split("/")
    fixed = next((at for at, part in enumerate(parts) if re.search(r"[*?\[]", part)), len(parts))
    return real("/".join(parts[:fixed]) + "/" if fixed else ".", folder), parts[fixed:]


def path_pattern(scope: str, folder: Path, *, broadly: bool) -> re.Pattern[str]:
    """A scope as a pattern for whole, slashed, real paths. A deny rule is read broadly: in doubt, it holds."""
    scope = slashed(scope)
    parts = scope.rstrip("/").split("/")
    root, wild = split_scope(scope, folder)
    pattern = re.escape(slashed(root).rstrip("/")) + "".join(map(_segment, wild))
    if broadly and scope.startswith("*"):
        pattern = ".*" + "".join(map(_segment, parts))
    elif broadly and parts[0] and (len(parts) == 1 or parts[1:] == ["**"]):
        pattern += f"|{re.escape(slashed(str(folder)).rstrip('/'))}(?:/.*)?{_segment(parts[0])}"
    below = "(?:/.*)?" if broadly or not wild else ""
    return re.compile(f"(?:{pattern}){below}", re.DOTALL | (re.IGNORECASE if broadly else 0))


def _segment(part: str) -> str:
    if part == "**":
        return "(?:/.*)?"

    def translate(match: re.Match[str]) -> str:
        if match[2]:
            members = "".join(f"{re.escape(min(run))}-{re.escape(max(run))}" for run in _runs(match[2]))
            return f"[{'^/' if match[1] else ''}{members}]"
        return "[^/]*" if match[0][0] == "*" else "[^/]" if match[0] == "?" else re.escape(match[0])

    # Folders such as `[id]` exist, so a segment also stands for itself.
    wild = re.sub(r"\[(!?)([^\]]+)\]|\*+|.", translate, part, flags=re.DOTALL)
    return f"/(?:{wild}|{re.escape(part)})"


def _runs(members: str) -> list[str]:
    """The ends of each range in a class such as `a-f_`."""
    return [run[::2] for run in re.findall(r".-.|.", members, re.DOTALL)]


def _as_prefixes(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{slashed(path).lower()}/" for path in paths)


def _linked_files(paths: Iterable[str]) -> Iterator[tuple[int, int]]:
    """Those that have a second name, among some files and the files directly in some folders."""
    for path in paths:
        with suppress(OSError):
            files = [entry.path for entry in os.scandir(path)] if os.path.isdir(path) else [path]
            yield from filter(None, map(_linked_identity, files))


def _linked_identity(path: str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.stat(path)).st_mode) and status.st_nlink > 1:
            return status.st_dev, status.st_ino
    return None


def _is_environment(path: str) -> bool:
    """Some people call their virtual environment `.env`."""
    return os.path.isfile(os.path.join(path, "pyvenv.cfg"))
