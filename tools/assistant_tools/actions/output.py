"""Holds what a program prints, however much that is."""

KEPT = 500_000  # bytes, at each end


class Output:
    def __init__(self) -> None:
        self._start, self._end, self._length = bytearray(), bytearray(), 0

    def add(self, data: bytes) -> None:
        room = KEPT - len(self._start)
        self._start += data[:room]
        self._end += data[room:]
        del self._end[:-KEPT]
        self._length += len(data)

    def text(self, encoding: str = "utf-8") -> str:
        dropped = self._length - len(self._start) - len(self._end)
        gap = f"\n[{dropped:,} bytes of output dropped here]\n".encode() if dropped else b""
        return (self._start + gap + self._end).decode(encoding, errors="replace").rstrip()
