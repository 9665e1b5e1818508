"""`run_python`: a Python subset in a worker process that can only compute and read."""
