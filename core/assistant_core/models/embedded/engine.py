"""llama.cpp's server, in this process and on a loopback port."""

import json
import secrets
from pathlib import Path

from assistant_core.errors import ModelError
from assistant_core.messages import Json
from assistant_core.settings.folders import cache_folder
from assistant_core.settings.sections.local import Local

SLOTS = 4  # one for each step of guided tool calling, so that none pushes out what another has read
TEMPERATURE = 0.2  # unless the settings give one; at the engine's own 0.8 a small model rambles
CPU_BATCH = 64  # tokens read between two looks for a cancellation; with fewer, attention takes a slower path


class Engine:
    def __init__(self, weights: Path, window: int, local: Local) -> None:
        """Loads the weights, which takes seconds."""
        import xllamacpp as llama

        self.key = secrets.token_urlsafe()  # other users of this machine can reach the port
        self.identity = f"{weights} {weights.stat().st_mtime_ns} {llama.__version__}"  # what a saved slot depends on
        self.prompts = cache_folder() / "prompts"
        params = llama.CommonParams()
        params.verbosity = -1
        params.model.path = str(weights)
        params.api_keys = [self.key]
        params.ui = params.endpoint_slots = params.warmup = False
        params.slot_save_path = f"{self.prompts}/"
        params.n_ctx, params.n_parallel, params.kv_unified = window, SLOTS, True
        params.cache_ram_mib = 0  # it would keep up to 8 GB of earlier prompts
        params.n_ctx_checkpoints = 4
        params.enable_reasoning = 0
        params.default_template_kwargs = {"enable_thinking": "false"}
        params.sampling.temp = TEMPERATURE
        params.n_predict = window // 4  # a small model can repeat itself for ever
        if local.threads:
            params.cpuparams.n_threads = params.cpuparams_batch.n_threads = local.threads

        # Arguments and answers mostly copy from the prompt. Guessing so, and checking the guesses together, is quicker.
        params.speculative.types = [llama.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        params.speculative.ngram_simple.size_n, params.speculative.ngram_simple.size_m = 2, 3

        processor = llama.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_CPU
        if all(device["type"] == processor for device in llama.get_device_info()):
            params.n_batch = params.n_ubatch = CPU_BATCH
            params.fit_params = False
            if "Q8_0" not in weights.name:  # others are repacked as they load, and would be in memory twice if mapped
                params.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE

        try:
            self._server = llama.Server(params)
        except RuntimeError:
            raise ModelError(
                f"{weights} could not be loaded. It may be damaged, no GGUF model, or too large for the memory here."
            ) from None
        self.url: str = self._server.listening_address


def grammar_for(schema: Json, opener: str) -> str:
    """The opener, then JSON spaced as the model was trained to write it, in the notation of the engine's llguidance."""
    spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    value = json.dumps(schema | {"x-guidance": spacing})
    return f"%llguidance {{}}\nstart: {json.dumps(opener)} value\nvalue: %json {value}"
