from assistant_core.models.protocol import Request
from assistant_tools import builtin_tools


def test_all_schemas_together_stay_small():
    assert Request("", [], [tool.spec for tool in builtin_tools()]).estimate_tokens() < 2500
