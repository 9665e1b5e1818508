"""Long-term memory: facts that outlast a conversation."""
