"""The embedded model."""

from typing import Literal

from pydantic import Field, PositiveInt

from assistant_core.settings.sections.section import Section


class Local(Section):
    threads: PositiveInt | None = Field(None, description="For the embedded model; one for each core if unset")
    quantization: Literal["Q8_0", "Q4_0"] = Field("Q8_0", description="What safetensors weights are converted to")
    prompt_cache: bool = Field(True, description="Keep the processed start of prompts on disk between runs")
