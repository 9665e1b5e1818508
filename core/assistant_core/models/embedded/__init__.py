"""llama.cpp in the process, and its weights."""
