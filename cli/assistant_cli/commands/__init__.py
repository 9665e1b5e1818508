"""One module for each subcommand. Heavy imports wait inside the functions, so that `--help` is quick."""
