import pytest

from assistant_tools.actions import TOOLS
from support.user import User


@pytest.fixture
def user():
    return User("once")


@pytest.fixture
def act(make_agent, user):
    """`act(tool, arguments, **settings)` makes one call, of which `user` approves."""
    return lambda name, arguments, **settings: make_agent(TOOLS, approve=user, **settings).call(name, arguments)
