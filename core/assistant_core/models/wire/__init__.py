"""The OpenAI-compatible APIs, as real servers speak them."""
