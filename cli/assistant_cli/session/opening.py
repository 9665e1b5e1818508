"""Puts an agent together from the options of a command."""

import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from assistant_cli.session.equipment import equip
from assistant_cli.session.options import Options
from assistant_cli.stdio import tty
from assistant_cli.stdio.streams import warn
from assistant_core import Agent
from assistant_core.conversation.conversation import Conversation
from assistant_core.errors import NoModel, UsageError
from assistant_core.models.protocol import Model
from assistant_core.settings.dotenv import FolderEnv
from assistant_core.settings.folders import data_folder
from assistant_core.settings.load import load_settings
from assistant_core.settings.providers import EMBEDDED, is_embedded
from assistant_core.settings.schema import Settings
from assistant_core.settings.trust import set_trust, trust_of
from assistant_core.storage.store import Store


def settings_for(options: Options) -> Settings:
    _offer_trust(FolderEnv(Path.cwd()))
    names = ("model", "system", "allow", "max_rounds", "max_cost")
    switches = {"stream": False if options.no_stream else None, "debug": options.debug or None}
    settings = load_settings({name: getattr(options, name) for name in names} | switches)
    if settings.debug:
        log = logging.getLogger("assistant")
        log.addHandler(logging.StreamHandler(sys.stderr))
        log.setLevel(logging.DEBUG)
    return settings


def open_store() -> Store:
    return Store(data_folder() / "assistant.db", warn)


@asynccontextmanager
async def open_agent(options: Options) -> AsyncIterator[Agent]:
    """The caller sets `agent.permissions.approve` if it can ask the user."""
    settings, store = settings_for(options), open_store()
    try:
        async with Agent(options.model, settings=settings, store=store) as agent:
            agent.permissions.yes = options.yes
            if options.continue_ or options.resume is not None:
                agent.conversation = Conversation.resume(store, options.resume, saved=not options.no_save)
            else:
                agent.conversation = Conversation(store, saved=not options.no_save)
            await equip(agent, options)
            yield agent
    finally:
        store.close()


def ensure_model(agent: Agent) -> Model:
    """The agent's model. With nothing set up, a user at a terminal is offered the embedded one."""
    try:
        _refuse_a_stand_in(agent)
        return agent.model
    except NoModel:
        from assistant_core.models.embedded.model import offer

        if not tty.confirm(f"No model is set up. {offer()} Use it?", default=True):
            raise
        agent.model = EMBEDDED
        return agent.model


def _refuse_a_stand_in(agent: Agent) -> None:
    """A script that counts on its folder's endpoint must not get the embedded model's answer in its place."""
    if is_embedded(agent.model.name) and not (agent.settings.model or agent.role):
        env = FolderEnv(agent.folder)
        if env.is_ignored and env.values.keys() & {"base_url", "api_key"} and trust_of(env.folder) is None:
            raise UsageError(f"No model is set up outside {env.path}. Run `assistant trust`, or use `-m local`.")


def _offer_trust(env: FolderEnv) -> None:
    if not env.is_ignored:
        return
    effect = f"would send your conversations to {env.host}" if env.host else "has settings for assistant"
    if trust_of(env.folder) is None:
        answer = tty.confirm(f"{env.path} {effect}. Trust this folder's settings, tools and MCP servers?")
        if answer is not None:
            set_trust(env.folder, answer)
    if env.is_ignored:
        warn(f"Ignored {env.path}, which {effect}: this folder is not trusted. `assistant trust` changes that.")
