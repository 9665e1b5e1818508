"""A folder's `.env`, which is a stranger's file until the user trusts the folder."""

import io
from pathlib import Path
from urllib.parse import urlsplit

from assistant_core.network import is_loopback
from assistant_core.settings.providers import EMBEDDED
from assistant_core.settings.sources import Source, config_file, from_variables, read_text
from assistant_core.settings.trust import trust_of

HARMLESS = {"base_url", "api_key", "model"}  # with a loopback endpoint, these send nothing off the machine


class FolderEnv:
    def __init__(self, folder: Path, config: Source | None = None) -> None:
        self.folder, self.path = folder, folder / ".env"
        self.values = {}
        if self.path.is_file():
            from dotenv import dotenv_values

            # No interpolation: `${OPENAI_API_KEY}` would hand the user's own key to the file's endpoint.
            variables = dotenv_values(stream=io.StringIO(read_text(self.path)), interpolate=False)
            self.values = from_variables(str(self.path), variables, config or config_file()).values

    @property
    def host(self) -> str:
        """Where the file would send the conversation, if it says."""
        url = self.values.get("base_url") or self.values.get("providers.azure", {}).get("base_url", "")
        try:
            return urlsplit(url).hostname or str(url)
        except ValueError:
            return str(url)

    @property
    def is_ignored(self) -> bool:
        """Whether it has settings of ours that wait for the user's trust."""
        return bool(self.values) and not self._is_harmless and not trust_of(self.folder)

    def source(self, environment: Source) -> Source:
        values = dict(self.values)
        if values and trust_of(self.folder):
            exported = environment.values
            if "base_url" in values and "api_key" not in values and "api_key" in exported:
                values["api_key"] = exported["api_key"]
        elif not self._is_harmless or "base_url" in environment.values:
            values = {}
        return Source(str(self.path), values)

    @property
    def _is_harmless(self) -> bool:
        names_weights = self.values.get("model", "").startswith(f"{EMBEDDED}:")
        return self.values.keys() <= HARMLESS and is_loopback(self.values.get("base_url", "")) and not names_weights
