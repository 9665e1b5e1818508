"""Finds the memories that bear on a text: by its words, and by its meaning when an embedding model is set."""

import re
from typing import TYPE_CHECKING

from assistant_core.errors import AssistantError
from assistant_core.events import Emit, Notice
from assistant_core.storage.memories import Memories, Memory
from assistant_core.storage.words import UNSPACED

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

LONGEST_QUERY = 1000  # characters
CANDIDATES = 50
WEIGHT_OF_WORDS = 0.15  # what the best match by words adds to a cosine similarity

# Words that every question has. Sharing one of them makes no memory relevant.
COMMON_WORDS = (
    "a about again all also am an and any are as at be been but by can could d did do does for from get give had has "
    "have he hello her here hi him his how i if in into is it its just know let ll m me more much my no not now of on "
    "one or our out please re remember s she should so some t tell than thank thanks that the their them then there "
    "these they this to up us user ve very want was we were what when where which who why will with would you your"
)
COMMON_CHINESE = (
    "用户|什么|怎么|记得|记住|知道|告诉|可以|一下|"
    "[我你他她它们的地得了着过是在有和与或也都就还不没吗呢吧啊么哪谁这那个些一请帮要会能给把被很好]"
)


async def relevant(agent: "Agent", query: str, most: int, emit: Emit) -> list[Memory]:
    """Best first."""
    memories, query = Memories(agent.store), query[:LONGEST_QUERY]
    by_words = memories.with_words(terms_of(query), CANDIDATES)
    scores = {memory: WEIGHT_OF_WORDS * score / by_words[0][1] for memory, score in by_words}
    if agent.settings.memory.embedding_model and query.strip():
        from assistant_core.memory.meaning import similarities

        try:
            for memory, similarity in (await similarities(agent, memories, query)).items():
                if memory in scores or similarity >= agent.settings.memory.min_similarity:
                    scores[memory] = scores.get(memory, 0) + similarity
        except AssistantError as error:
            emit(Notice(f"Memories are ranked by their words alone. {error}"))
    return sorted(scores, key=scores.__getitem__, reverse=True)[:most]


def terms_of(query: str) -> list[str]:
    """Its telling words. Chinese has no spaces, so each character counts, and each pair of them counts again."""
    query = re.sub(COMMON_CHINESE, " ", query.lower())
    common = set(COMMON_WORDS.split())
    terms = [word for word in re.findall(rf"[^\W_{UNSPACED}]+(?:\+\+|#)?", query) if word not in common]
    for run in re.findall(f"[{UNSPACED}]+", query):
        terms += [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
    return list(dict.fromkeys(terms))
