"""How often the right memory is found, by words alone and with all-MiniLM-L6-v2 behind a loopback server.

    uv run --with onnxruntime --with 'tokenizers<1' python tests/benchmarks/recall.py

The memories and questions in recall.tsv are invented, and model-labelled: each question has one right memory, or none.
"""

import asyncio
import csv
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

from assistant_core import Agent
from assistant_core.memory.ranking import relevant
from assistant_core.memory.reminder import MOST
from assistant_core.settings.schema import Settings
from assistant_core.storage.memories import Memories
from support.server import ModelServer, Plain

MODEL = "Xenova/all-MiniLM-L6-v2"


def embedder():
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    session = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))

    def embed(text):
        tokens = tokenizer.encode(text)
        ids = np.array([tokens.ids[: sum(tokens.attention_mask)]])  # without the padding
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return session.run(None, inputs)[0][0].mean(axis=0).tolist()

    return lambda body: Plain({"data": [{"index": at, "embedding": embed(t)} for at, t in enumerate(body["input"])]})


async def measure(rows, url, model):
    settings = Settings.model_validate({"base_url": url, "memory": {"embedding_model": model}})
    async with Agent(settings=settings) as agent:
        for row in rows:
            if row["memory"]:
                Memories(agent.store).add(row["memory"])
        print(model or "words alone")
        for kind in dict.fromkeys(row["kind"] for row in rows):
            cases = [row for row in rows if row["kind"] == kind]
            found = [[memory.text for memory in await relevant(agent, row["question"], MOST, print)] for row in cases]
            if kind == "unrelated":
                print(f"  {kind:10} {sum(map(bool, found))} of {len(cases)} brought up a memory")
                continue
            first, among = (sum(c["memory"] in f[:n] for c, f in zip(cases, found, strict=True)) for n in (1, MOST))
            print(f"  {kind:10} first for {first}, among {MOST} for {among}, of {len(cases)}")


if __name__ == "__main__":
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file, ModelServer(embedder()) as server:
        labelled = list(csv.DictReader(file, delimiter="\t"))
        for embedding_model in (None, MODEL):
            asyncio.run(measure(labelled, server.url, embedding_model))
