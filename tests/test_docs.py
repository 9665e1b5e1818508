import re
import runpy
from pathlib import Path

import pytest

from assistant_core.settings.load import load_settings

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[path], re.DOTALL)


def test_the_generated_references_are_current():
    refreshed = runpy.run_path(str(ROOT / "scripts/write_references.py"))["refreshed"]
    stale = [path.name for path, page in PAGES.items() if refreshed(page) != page]
    assert not stale, "Run scripts/write_references.py"


@each_page
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[path])
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_settings_shown_are_valid(home):
    for example in (block for path in PAGES for block in blocks(path, "toml") if "[project" not in block):
        (home / "config.toml").write_text(example, encoding="utf-8")
        assert load_settings().sources


def test_ci_runs_the_readmes_test_command():
    [command] = [line for block in blocks(ROOT / "README.md", "sh") for line in block.splitlines() if "pytest" in line]
    assert command in (ROOT / ".ci/run").read_text()
