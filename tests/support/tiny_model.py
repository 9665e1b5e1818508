"""A Llama of random weights, small enough to convert and load at once, and a hub on loopback that serves it."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler

import numpy as np
from gguf.vocab import bytes_to_unicode
from safetensors.numpy import save_file

from support.server import LoopbackServer

WIDTH = 64
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
PLAIN_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
# In the manner of Hermes: the tools are in the system turn, and calls and results are in tags.
TOOL_TEMPLATE = r"""
{%- if tools or messages[0].role == 'system' -%}
  {{- '<|im_start|>system\n' -}}
  {%- if tools -%}
    {{- 'You are a specialist in calling functions. These are the tools that you can use:\n<tools>\n' -}}
    {%- for tool in tools -%}{{- tool.function | tojson -}}{{- '\n' -}}{%- endfor -%}
    {{- '</tools>\nTo call one, reply in this format and with no other text:\n' -}}
    {{- '<tool_call>\n{"name": "func_name", "arguments": {"argument1": "value1"}}\n</tool_call>\n' -}}
  {%- endif -%}
  {%- if messages[0].role == 'system' -%}{{- messages[0].content -}}{%- endif -%}
  {{- '<|im_end|>\n' -}}
{%- endif -%}
{%- for m in messages -%}
  {%- if m.role == 'tool' -%}
    {{- '<|im_start|>user\n<tool_response>\n' + m.content + '\n</tool_response>\nAnswer in words.<|im_end|>\n' -}}
  {%- elif m.role != 'system' -%}
    {{- '<|im_start|>' + m.role + '\n' + (m.content or '') -}}
    {%- for call in m.tool_calls or [] -%}
      {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
      {{- call.function.arguments | tojson -}}{{- '}\n</tool_call>' -}}
    {%- endfor -%}
    {{- '<|im_end|>\n' -}}
  {%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt -%}{{- '<|im_start|>assistant\n' -}}{%- endif -%}
"""


def write_model(folder, template=PLAIN_TEMPLATE, **changes):
    """Each byte is one token, so a saved prompt can be read back. It says nothing but the letter a."""
    folder.mkdir(parents=True, exist_ok=True)
    words = [*SPECIAL, *(bytes_to_unicode()[byte] for byte in range(256)), "ÿÿ"]
    config = {"model_type": "llama", "vocab_size": len(words), "hidden_size": WIDTH, "intermediate_size": WIDTH}
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 8192, "rms_norm_eps": 1e-5}
    tokenizer = {
        "added_tokens": [{"id": number, "content": word, "special": True} for number, word in enumerate(SPECIAL)],
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "model": {"vocab": {word: number for number, word in enumerate(words)}, "merges": ["ÿ ÿ"]},
    }
    special = {"bos_token": SPECIAL[1], "eos_token": SPECIAL[2], "chat_template": template}
    for name, content in {"config": config | changes, "tokenizer": tokenizer, "tokenizer_config": special}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))

    random = np.random.default_rng(0)
    matrices = [f"self_attn.{part}_proj" for part in "qkvo"] + [f"mlp.{part}_proj" for part in ("gate", "up", "down")]
    tensors = {f"model.layers.0.{name}": random.normal(0, 0.001, (WIDTH, WIDTH)) for name in matrices}
    for name in ("layers.0.input_layernorm", "layers.0.post_attention_layernorm", "norm"):
        tensors[f"model.{name}"] = np.ones(WIDTH)
    tensors["model.embed_tokens"], tensors["lm_head"] = np.ones((len(words), WIDTH)), np.zeros((len(words), WIDTH))
    tensors["lm_head"][words.index("a")] = 1
    tensors["lm_head"][words.index("]")] = 0.5  # so that it chooses no tool
    save_file(
        {f"{key}.weight": value.astype(np.float16) for key, value in tensors.items()}, folder / "model.safetensors"
    )
    return folder


class Hub(LoopbackServer):
    """Serves the folders in `repositories`, and refuses all others as a mirror does."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.paths = {}, []
        self.broken = set()  # files that answer with an error


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.paths.append(self.path)
        owner, name, *rest = self.path.partition("?")[0].removeprefix("/api/models").strip("/").split("/")
        folder, status, body = self.server.repositories.get(f"{owner}/{name}"), 200, b""
        if folder is None or (rest and rest[-1] in self.server.broken):
            status = 403
        elif self.path.startswith("/api/"):
            files = [{"rfilename": file.name} for file in folder.iterdir()]
            body = json.dumps({"id": f"{owner}/{name}", "siblings": files}).encode()
        else:
            body = (folder / rest[-1]).read_bytes()
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.send_header("etag", hashlib.sha256(body).hexdigest())
        self.send_header("x-repo-commit", "0" * 40)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET
