from assistant_cli.repl.commands.command import Command

COMMANDS: list[Command] = []
