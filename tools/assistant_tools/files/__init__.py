"""Reading, finding and changing files."""

from typing import Annotated

from pydantic import Field

from assistant_core import Context, Result, tool
from assistant_core.permissions.needs import Need
from assistant_core.tooling.result import Diff


def _reads(context: Context, path: str) -> list[Need]:
    return [Need("read", str(context.path(path)))]


def _writes(context: Context, path: str) -> list[Need]:
    return [Need("write", str(context.path(path)))]


@tool(
    effect="read",
    needs=_reads,
    examples=[
        ("What does notes.txt say?", {"path": "notes.txt"}),
        ("总结一下 report.pdf", {"path": "report.pdf"}),
        ("What is the gateway address in network.cfg?", {"path": "network.cfg"}),
        ("通知.md 里说几点出发？", {"path": "通知.md"}),
        ("Show the last 20 lines of app.log", {"path": "app.log", "line": -20}),
        ("Find the total in receipt.txt", {"path": "receipt.txt"}),
        ("Who signed letter.txt?", {"path": "letter.txt"}),
    ],
)
def read_file(
    context: Context,
    path: str,
    line: Annotated[int | None, Field(description="First line; -20 for the last 20")] = None,
    limit: int | None = None,
    column: int | None = None,
    encoding: str | None = None,
) -> Result:
    """Read a text, PDF, Word or Excel file."""
    from assistant_tools.files.reading import read_page

    return read_page(context, path, line or 1, max(limit or 0, 0), max(column or 1, 1), encoding or "")


@tool(
    effect="read",
    needs=_reads,
    examples=[
        ("What files are in this folder?", {}),
        ("Find the PDFs under docs", {"path": "docs", "pattern": "*.pdf"}),
    ],
)
def list_files(context: Context, path: str = ".", pattern: str | None = None) -> Result:
    """List a folder, or find files at any depth by a name pattern like *.pdf."""
    from assistant_tools.files.listing import list_folder

    return list_folder(context, path, pattern or "")


@tool(
    effect="read",
    needs=_reads,
    examples=[
        ("Which files mention the invoice?", {"pattern": "invoice"}),
        ("Find TODO in the Python files", {"pattern": "TODO", "glob": "*.py"}),
    ],
)
async def search_files(
    context: Context, pattern: Annotated[str, Field(min_length=1)], path: str = ".", glob: str | None = None
) -> Result:
    """Find text or a regex inside files."""
    from assistant_tools.files.searching import search
    from assistant_tools.stopping import stoppable

    return await stoppable(search, context, pattern, path, glob or "")


def _preview_write(context: Context, path: str, content: str) -> Diff:
    from assistant_tools.files.writing import rewriting

    return rewriting(context, path, content).diff()


@tool(
    effect="write",
    needs=_writes,
    preview=_preview_write,
    private=False,
    examples=[("Save 'buy milk' to todo.txt", {"path": "todo.txt", "content": "buy milk\n"})],
)
def write_file(context: Context, path: str, content: str) -> Result:
    """Create a text file, or replace all of it."""
    from assistant_tools.files.writing import write

    return write(context, path, content)


def _preview_edit(context: Context, path: str, old_text: str, new_text: str, replace_all: bool) -> Diff:
    from assistant_tools.files.writing import editing

    return editing(context, path, old_text, new_text, replace_all)[0].diff()


@tool(
    effect="write",
    needs=_writes,
    preview=_preview_edit,
    examples=[("In app.ini, change port 80 to 8080", {"path": "app.ini", "old_text": "80", "new_text": "8080"})],
)
def edit_file(context: Context, path: str, old_text: str, new_text: str, replace_all: bool = False) -> Result:
    """Replace exact text in a file. Empty old_text appends."""
    from assistant_tools.files.writing import edit

    return edit(context, path, old_text, new_text, replace_all)


TOOLS = [read_file, list_files, search_files, write_file, edit_file]
