"""What a guest prints, kept within bounds."""

import os

from toolrosella.text import clean

KEPT = 512 << 10  # bytes at each end


class Output:
    """The reading end of a guest's standard output or error. It keeps the start and the end of what comes."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self.descriptor = descriptor
        self.size = 0
        self._kept = bytearray()

    def drain(self) -> bool:
        """Read what is waiting, a pipe's worth at most. False once every writer has gone."""
        try:
            data = os.read(self.descriptor, 1 << 20)
        except BlockingIOError:
            return True
        self.size += len(data)
        self._kept += data
        del self._kept[KEPT:-KEPT]
        return bool(data)

    def take(self) -> str:
        """All since the last time."""
        if dropped := self.size - len(self._kept):
            self._kept[KEPT:KEPT] = f"\n[{dropped:,} bytes left out]\n".encode()
        text = self._kept.decode(errors="replace")
        self._kept.clear()
        self.size = 0
        return text

    def last_line(self) -> str:
        lines = self._kept[-1000:].decode(errors="replace").strip().splitlines()
        return clean(lines[-1], 200) if lines else ""


def shorten(text: str, limit: int) -> str:
    """The start and end of a long text, with a count of what lies between."""
    if len(text) <= limit:
        return text
    half = max(limit // 2 - 20, 0)
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[len(text) - half :]}"
