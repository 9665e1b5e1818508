"""`run_shell`: a command, confined where the system allows it."""
