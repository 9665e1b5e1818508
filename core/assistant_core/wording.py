"""Small pieces of the messages that people and models read."""


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or f'{one}s'}"


def one_line(text: str, longest: int = 120) -> str:
    line = " ".join(text[: longest * 4].split())
    return line if len(line) <= longest and len(text) <= longest * 4 else f"{line[:longest]}…"
