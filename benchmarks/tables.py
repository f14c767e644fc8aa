"""Time and peak memory of reading a CSV file of 1,000,000 rows, against one of 100,000, in one run.

Time is that of a warm reader, and memory is what it adds to an idle one, so fixed costs do not flatter the ratios.
Exits 1 if any is over 12.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import psutil

from toolrosella.tables import TableService

SIZES = (100_000, 1_000_000)
REPEATS = 5
TARGET = 12


def write_table(path: Path, rows: int) -> Path:
    numbers = random.Random(0)
    with path.open("w") as file:
        file.write("id,site,day,dose,count\n")
        for row in range(rows):
            day = f"2024-{1 + row % 12:02}-{1 + row % 28:02}"
            file.write(f"{row:08},{numbers.choice(['NA', 'NO', 'CH'])},{day},{numbers.gauss(5, 2):.5f},{row % 977}\n")
    return path


def peak_memory() -> int:
    """The most that any process of the reader has held, as Linux records it."""
    statuses = (Path(f"/proc/{child.pid}/status").read_text() for child in psutil.Process().children(recursive=True))
    return max(int(status.partition("VmHWM:")[2].split()[0]) << 10 for status in statuses)


def processor_time() -> float:
    """Unlike the clock, it is hardly moved by other work on the machine."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def measure(table: Path, small: Path) -> tuple[float, float, int]:
    service = TableService()
    try:
        with tempfile.TemporaryDirectory() as into:
            service.read(small, {"dates": ["day"]}, [small.parent], Path(into))
            idle, used, began = peak_memory(), processor_time(), time.perf_counter()
            # Held open, the reader can still be measured; the service would end one that has grown.
            with service._reader(None) as reader, table.open("rb") as file:
                reader.ask({"op": "read", "name": table.name, "options": {"dates": ["day"]}}, file)
                return time.perf_counter() - began, processor_time() - used, peak_memory() - idle
    finally:
        service.close()


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        small = write_table(Path(name, "small.csv"), 10)
        tables = [write_table(Path(name, f"{rows}.csv"), rows) for rows in SIZES]
        runs = [[measure(table, small) for table in tables] for _ in range(REPEATS)]
    best = [[min(run[size][figure] for run in runs) for figure in range(3)] for size in (0, 1)]
    for rows, (seconds, used, memory) in zip(SIZES, best, strict=True):
        print(f"{rows:>9,} rows: {seconds:6.2f} s, {used:6.2f} s of processor time, {memory / 2**20:6.0f} MiB")
    ratios = [large / little for little, large in zip(*best, strict=True)]
    print(f"        ratios: {', '.join(f'{ratio:.1f}' for ratio in ratios)} (target: at most {TARGET})")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
