"""An MCP server that misbehaves on request. It serves on standard input, or over HTTP on a socket that it inherits."""

import os
import socket
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("moody")


@server.tool()
def pid() -> str:
    return str(os.getpid())


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def header(name: str, context: Context) -> str:
    return context.request_context.request.headers.get(name, "unset")


@server.tool()
async def hang() -> str:
    time.sleep(600)  # blocks the whole server


@server.tool()
def die() -> str:
    print("Error: out of luck", file=sys.stderr, flush=True)
    os._exit(1)


if __name__ == "__main__":
    with Path("starts").open("a") as starts:
        print(os.getpid(), file=starts)
    if len(sys.argv) > 1:
        import uvicorn

        app = server.sse_app() if sys.argv[2] == "sse" else server.streamable_http_app()
        uvicorn.Server(uvicorn.Config(app, log_level="error")).run([socket.socket(fileno=int(sys.argv[1]))])
    else:
        print("a stray line that is no JSON", flush=True)
        server.run()
