"""From the name of a model to the GGUF file that the engine loads, fetched and converted if need be."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

from assistant_core.errors import ModelError, UsageError
from assistant_core.events import Notice, Working
from assistant_core.models.embedded.hub import Report, Source, Unavailable, download, downloaded, weights_in
from assistant_core.settings.folders import cache_folder

DEFAULTS = (  # best first
    Source("unsloth/Qwen3.5-4B-GGUF", "Qwen3.5-4B-Q4_K_M.gguf", 2.7),
    Source("HuggingFaceTB/SmolLM2-1.7B-Instruct", gigabytes=3.4),
)


def parse(name: str) -> Path | Source:
    """What `local:NAME` names: a file or folder, `OWNER/REPOSITORY`, or `OWNER/REPOSITORY/FILE.gguf`."""
    if (path := Path(name).expanduser()).exists():
        return path.resolve()
    if named := re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*(?<!\.gguf))(?:/(.+\.gguf))?", name):
        source = Source(named[1], named[2] or "")
        return next((known for known in DEFAULTS if known.repository == name), source)
    raise UsageError(f"There is no file {name}. After `local:` comes a GGUF file, a folder, or OWNER/REPOSITORY.")


def default_here() -> Source | None:
    return next((source for source in DEFAULTS if downloaded(source) or any(_conversions(source))), None)


def obtain(wanted: Path | Source | None, quantization: str, report: Report) -> Path:
    """The GGUF file to load. An exception that `report` raises stops the work, and leaves nothing half done."""
    try:
        return _obtain(wanted, quantization, report) if wanted else _default(quantization, report)
    except OSError as error:
        raise ModelError(f"The weights could not be read or stored: {error}.") from None


def _default(quantization: str, report: Report) -> Path:
    best = DEFAULTS[0]
    if here := default_here():
        if here != best:
            report(
                Notice(f"Using {here.title}, which is already here. `-m local:{best.repository}` is a better model.")
            )
        return _obtain(here, quantization, report)
    try:
        return _obtain(best, quantization, report)
    except Unavailable as error:
        report(Notice(f"Using the lesser {DEFAULTS[1].title}. {error}"))
        return _obtain(DEFAULTS[1], quantization, report)


def _obtain(wanted: Path | Source, quantization: str, report: Report) -> Path:
    if isinstance(wanted, Source):
        title, target = wanted.title, _converted_path(wanted.repository.replace("/", "--"), quantization)
        if target.exists() and not wanted.file:
            return target
        found = downloaded(wanted) or download(wanted, report)
    else:
        found = wanted if wanted.is_file() else weights_in(wanted) or wanted
        stamps = [(str(file), file.stat().st_mtime_ns) for file in sorted(wanted.glob("*.safetensors"))]
        title = wanted.name
        target = _converted_path(f"{title}-{hashlib.sha256(repr(stamps).encode()).hexdigest()[:12]}", quantization)
    if found.is_file():
        return found
    if not target.exists():
        _convert(found, target, quantization, lambda done, total: report(Working(f"Converting {title}", done, total)))
    return target


def _converted_path(name: str, quantization: str) -> Path:
    return cache_folder() / "models" / f"{name}.{quantization}.gguf"


def _conversions(source: Source) -> list[Path]:
    pattern = _converted_path(source.repository.replace("/", "--"), "*")
    return list(pattern.parent.glob(pattern.name))


def _convert(folder: Path, target: Path, quantization: str, report: Callable[[int, int], None]) -> None:
    from filelock import FileLock

    from assistant_core.models.embedded.convert import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_suffix(".partial")
    report(0, 1)
    with FileLock(target.with_suffix(".lock")):
        if target.exists():  # another process made it meanwhile
            return report(1, 1)
        try:
            convert(folder, partial, quantization, report)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
