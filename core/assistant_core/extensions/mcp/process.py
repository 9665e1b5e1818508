"""A server's process: how it is started, what it last said, and what it leaves behind."""

import os
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from mcp import StdioServerParameters

from assistant_core.errors import ToolError
from assistant_core.settings.sections.mcp import McpServer

# On top of the SDK's few, such as PATH. Without them `npx` and `uvx` fail behind a proxy.
INHERITED = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "LANG", "TMPDIR")
# The SDK keeps the process's id to itself, so the first line of the log is made to tell it.
TELLING_ITS_ID = ["/bin/sh", "-c", 'echo $$ >&2; exec "$@"', "sh"]


class Process:
    def __init__(self, config: McpServer, folder: Path) -> None:
        command = os.path.expanduser(config.command or "")
        inherited = {name: value for name, value in os.environ.items() if name.upper() in INHERITED}
        env = inherited | {name: str(value) for name, value in config.env.items()}
        if not shutil.which(folder / command if os.path.dirname(command) else command, path=env.get("PATH")):
            raise ToolError(f"there is no program {command}")
        words = (TELLING_ITS_ID if os.name == "posix" else []) + [command, *config.args]
        self.parameters = StdioServerParameters(command=words[0], args=words[1:], env=env, cwd=folder)
        self.log = tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115  see `close`

    def last_words(self) -> str:
        self.log.seek(max(os.fstat(self.log.fileno()).st_size - 2000, 0))
        lines = [line.strip() for line in self.log if line.strip() and not line.strip().isdigit()]
        telling = [line for line in lines if "error" in line.lower()] or lines
        return f" It last said: {telling[-1][:300]}" if telling else ""

    def stop_leftovers(self) -> None:
        """The SDK stops a server that will not end, but not the children of one that ended by itself."""
        self.log.seek(0)
        if os.name != "posix" or not (line := self.log.readline().strip()).isdigit():
            return
        with suppress(OSError):
            try:
                os.kill(int(line), 0)  # the server is gone by now, so a process with its id would be a stranger
            except ProcessLookupError:
                os.killpg(int(line), signal.SIGKILL)

    def close(self) -> None:
        self.log.close()
