"""The Hugging Face hub and its cache on this machine. Only `download` makes requests."""

import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from assistant_core.errors import ModelError, UsageError
from assistant_core.events import Notice, Working

Report = Callable[[Notice | Working], None]


class Source(NamedTuple):
    repository: str
    file: str = ""  # a GGUF file in it; without one, the best that it has
    gigabytes: float = 0

    @property
    def title(self) -> str:
        return self.repository.rpartition("/")[2].removesuffix("-GGUF")


GGUF_PREFERENCE = ("Q4_K_M", "Q4_0", "Q5_K_M", "Q8_0")
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
HUB_SECONDS = 20


class Unavailable(ModelError):
    """The hub did not serve a repository."""


def hub_cache() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def downloaded(source: Source) -> Path | None:
    snapshots = (hub_cache() / f"models--{source.repository.replace('/', '--')}").glob("snapshots/*")
    found = (snapshot / source.file if source.file else weights_in(snapshot) for snapshot in snapshots)
    return next((path for path in found if path and path.exists()), None)


def weights_in(folder: Path) -> Path | None:
    """A folder's GGUF file, or the folder itself if it has all that a conversion needs."""
    names = [path.relative_to(folder).as_posix() for path in folder.glob("*") if path.is_file()]
    if file := _best_gguf(names):
        return folder / file
    shards = [name for name in names if _is_safetensors(name)]
    count = re.search(r"-of-(\d+)\.", shards[0]) if shards else None
    is_whole = len(shards) == (int(count[1]) if count else 1) and {"config.json", *TOKENIZER_FILES[:2]} <= set(names)
    return folder if is_whole else None


def _best_gguf(names: list[str]) -> str | None:
    whole = [name for name in names if name.endswith(".gguf") and not re.search(r"mmproj|-of-\d+\.|/", name)]
    return next((name for kind in (*GGUF_PREFERENCE, "") for name in sorted(whole) if kind in name.upper()), None)


def _is_safetensors(name: str) -> bool:
    return bool(re.fullmatch(r"model(-\d+-of-\d+)?\.safetensors", name))


def download(source: Source, report: Report) -> Path:
    """The hub's client locks each file, and moves it into its cache only when it is whole."""
    import httpx2
    from huggingface_hub import HfApi, constants, errors, hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)

    class Silent(tqdm):
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)  # type: ignore[no-untyped-call]

    class Reported(Silent):
        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(Working(f"Downloading {source.title}", int(self.n), self.total or int(self.n) + 1))

    def fetch(name: str, progress: type[Silent] = Reported) -> Path:
        return Path(hf_hub_download(source.repository, name, tqdm_class=progress))

    try:
        # Asked first in any case: unlike a download's, this request's time-out is not the environment's to lift.
        names = [file.rfilename for file in HfApi().model_info(source.repository, timeout=HUB_SECONDS).siblings or []]
        if file := source.file or _best_gguf(names):
            return fetch(file)
        if "config.json" not in names or not any(map(_is_safetensors, names)):
            raise UsageError(f"{source.repository} has neither a single GGUF file nor safetensors weights.")
        from assistant_core.models.embedded.convert import read_config

        folder = fetch("config.json", Silent).parent
        read_config(folder)  # refuses another architecture before its gigabytes are fetched
        for name in filter(names.__contains__, TOKENIZER_FILES):
            fetch(name, Silent)
        for name in filter(_is_safetensors, names):
            fetch(name)
        return folder
    except (httpx2.HTTPError, errors.EntryNotFoundError, errors.OfflineModeIsEnabled) as error:
        response = getattr(error, "response", None)
        cause = f"status {response.status_code}" if response is not None else str(error).partition("\n")[0].rstrip(".")
        raise Unavailable(f"{constants.ENDPOINT} did not serve {source.repository} ({cause}).") from None
