"""Long-term memory."""

from pydantic import Field, NonNegativeInt

from assistant_core.settings.sections.section import Section


class Memory(Section):
    budget: NonNegativeInt = Field(300, description="Tokens of memories that go with a question; 0 for none")
    embedding_model: str | None = Field(None, description="NAME or PROVIDER:NAME, to rank memories by meaning too")
    min_similarity: float = Field(0.3, ge=-1, le=1, description="How close in meaning a memory must be to count")
