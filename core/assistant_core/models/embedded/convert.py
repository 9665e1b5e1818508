"""Turns a Llama-architecture model from safetensors into the GGUF file that the engine reads."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from safetensors import SafetensorError, safe_open

from assistant_core.errors import UsageError
from assistant_core.messages import Json

Type = gguf.GGMLQuantizationType
BLOCK = 32  # weights that share one scale
ROWS_AT_ONCE = 2048  # keeps memory small, and an interruption quick
USE_GGUF = "Name a GGUF file or a repository that has one."


class Tensor(NamedTuple):
    file: Path
    key: str
    name: str  # in GGUF's terms
    shape: tuple[int, ...]
    type: Type


def read_config(folder: Path) -> Json:
    config: Json = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") != "llama" or config.get("rope_scaling"):
        kind = config.get("model_type")
        raise UsageError(f"Only plain Llama-architecture safetensors can be converted, not these ({kind}). {USE_GGUF}")
    return config


def convert(folder: Path, target: Path, quantization: str, report: Callable[[int, int], None]) -> None:
    """Holds one tensor at a time. `report` is told how many of how many weights are written."""
    writer = gguf.GGUFWriter(target, "llama")
    try:
        config = read_config(folder)
        tensors = _tensors(folder, config, gguf.GGMLQuantizationType[quantization])
        _describe_model(writer, config)
        _describe_tokenizer(writer, folder, config)
        for tensor in tensors:
            size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, tensor.type))
            writer.add_tensor_info(tensor.name, tensor.shape, np.dtype(np.float32), size, tensor.type)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done, total = 0, sum(math.prod(tensor.shape) for tensor in tensors)
        for tensor in tensors:
            report(done, total)
            writer.write_tensor_data(_quantized(tensor, config))
            done += math.prod(tensor.shape)
        report(total, total)
    except (FileNotFoundError, KeyError, ValueError, SafetensorError) as error:
        raise UsageError(f"{folder} holds no complete model ({error}). {USE_GGUF}") from None
    finally:
        writer.close()


def _tensors(folder: Path, config: Json, wanted: Type) -> list[Tensor]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = []
    for file in sorted(folder.glob("model*.safetensors")):
        with safe_open(file, "numpy") as opened:
            for key in opened.keys():  # noqa: SIM118  (it is no mapping)
                name = names.get_name(key, try_suffixes=(".weight", ".bias"))
                if name and not key.endswith("inv_freq"):
                    shape = tuple(opened.get_slice(key).get_shape())
                    # The tables of words lose most by rounding.
                    rounded = wanted if name.startswith("blk.") else Type.Q8_0
                    kind = Type.F32 if len(shape) == 1 or shape[-1] % BLOCK else rounded
                    tensors.append(Tensor(file, key, name, shape, kind))
    if not tensors:
        raise ValueError("it has no model.safetensors")
    return tensors


def _quantized(tensor: Tensor, config: Json) -> Any:
    with safe_open(tensor.file, "numpy") as opened:  # opened anew, so that the pages read before are let go
        values = opened.get_tensor(tensor.key)
    heads = {"attn_q": config["num_attention_heads"], "attn_k": _shared_heads(config)}.get(tensor.name.split(".")[-2])
    if heads:  # transformers rotates the two halves of a head against each other, and llama.cpp neighbouring rows
        values = values.reshape(heads, 2, -1, *tensor.shape[1:]).swapaxes(1, 2).reshape(tensor.shape)
    parts = (values[at : at + ROWS_AT_ONCE].astype(np.float32) for at in range(0, len(values), ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(part, tensor.type) for part in parts])


def _shared_heads(config: Json) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def _describe_model(writer: gguf.GGUFWriter, config: Json) -> None:
    head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_shared_heads(config))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.get("rope_parameters", config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: Json) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    if [step["type"] for step in steps] != ["Digits", "ByteLevel"]:
        raise UsageError(f"Only tokenizers of SmolLM's kind can be converted, and {folder} has another. {USE_GGUF}")
    words = {number: (word, gguf.TokenType.NORMAL) for word, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        words[added["id"]] = (
            added["content"],
            gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED,
        )
    listed = [words.get(number, (f"[PAD{number}]", gguf.TokenType.UNUSED)) for number in range(config["vocab_size"])]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([word for word, _ in listed])
    writer.add_token_types([kind for _, kind in listed])
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token["bos"] = False
    special.add_to_gguf(writer, quiet=True)
