"""What the commands without a conversation print: the store, and the self-check."""
