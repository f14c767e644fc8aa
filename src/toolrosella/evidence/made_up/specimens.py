"""Small made-up files in common formats, for command lines whose inputs the repository lacks.

They agree with each other: the same sequence names, lengths and samples. A call with one is at most `ran`.
"""

import gzip
import random
import re
from collections.abc import Callable

_NAMES = ("seq1", "seq2", "seq3", "seq4")
_LENGTH = 120
_SAMPLES = ("s1", "s2", "s3", "s4")


def _letters(name: str, alphabet: str) -> str:
    return "".join(random.Random(name).choices(alphabet, k=_LENGTH))


def _fasta(alphabet: str = "ACGT") -> str:
    return "".join(f">{name} made-up\n{_letters(name, alphabet)}\n" for name in _NAMES)


def _fastq() -> str:
    quality = "I" * 90 + "5" * 15 + "#" * 15
    return "".join(f"@{name}\n{_letters(name, 'ACGT')}\n+\n{quality}\n" for name in _NAMES)


def _sam() -> str:
    header = "@HD\tVN:1.6\tSO:coordinate\n" + "".join(f"@SQ\tSN:{name}\tLN:{_LENGTH}\n" for name in _NAMES)
    reads = [(name, start, _letters(name, "ACGT")[start : start + 40]) for name in _NAMES for start in (0, 20, 50)]
    rows = (f"{name}_{at}\t0\t{name}\t{at + 1}\t60\t40M\t*\t0\t0\t{read}\t{'I' * 40}\n" for name, at, read in reads)
    return header + "".join(rows)


def _vcf() -> str:
    chance, reference = random.Random(0), _letters(_NAMES[0], "ACGT")
    lines = [
        "##fileformat=VCFv4.2",
        f"##contig=<ID={_NAMES[0]},length={_LENGTH}>",
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">',
        "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *_SAMPLES]),
    ]
    for place in range(5, _LENGTH, 10):
        base = reference[place - 1]
        calls = [f"{chance.choice(['0/0', '0/1', '1/1'])}:20" for _ in _SAMPLES]
        fields = [_NAMES[0], str(place), ".", base, "C" if base == "A" else "A", "60", "PASS", ".", "GT:DP"]
        lines.append("\t".join(fields + calls))
    return "\n".join(lines) + "\n"


def _table(separator: str, header: bool = True) -> str:
    chance = random.Random(0)
    rows = [[str(row), *(f"{row / 4 + chance.random():.3f}" for _ in range(3))] for row in range(1, 31)]
    return "".join(separator.join(row) + "\n" for row in ([["id", "x", "y", "z"], *rows] if header else rows))


_FORMATS: dict[str, Callable[[], str]] = {
    r"fq|fastq": _fastq,
    r"faa|pep|protein": lambda: _fasta("ACDEFGHIKLMNPQRSTVWY"),
    r"fa|fasta|fna|fas|mfa": _fasta,
    r"sam": _sam,
    r"vcf": _vcf,
    r"bed": lambda: "".join(f"{name}\t10\t60\n" for name in _NAMES[:2]),
    r"lst|list|ids": lambda: "".join(f"{name}\n" for name in _NAMES[:2]),
    r"nwk|newick|tre": lambda: "((seq1:0.1,seq2:0.2):0.05,(seq3:0.3,seq4:0.1):0.07);\n",
    r"xyz": lambda: "3\nwater\nO 0.000 0.000 0.117\nH 0.000 0.757 -0.469\nH 0.000 -0.757 -0.469\n",
    r"smi": lambda: "CCO ethanol\nc1ccccc1 benzene\nCC(=O)O acetic_acid\n",
    r"edges|edgelist": lambda: "0\t1\n1\t2\n2\t0\n2\t3\n3\t4\n4\t5\n5\t3\n",
    r"csv": lambda: _table(","),
    r"tsv|tab": lambda: _table("\t"),
    r"dat|txt": lambda: _table(" ", header=False),
}


def format_named_in(words: list[str]) -> str:
    """The first of these words that is the suffix of a known format."""
    return next((word for word in words if any(re.fullmatch(suffixes, word) for suffixes in _FORMATS)), "")


def same_format(name: str, other: str) -> bool:
    suffixes = [_suffix(name), _suffix(other)]
    alike = any(all(re.fullmatch(pattern, each) for each in suffixes) for pattern in _FORMATS if "txt" not in pattern)
    return alike or (bool(suffixes[0]) and suffixes[0] == suffixes[1])


def specimen(name: str) -> bytes | None:
    """The content for a file of this name, if its suffix is a known one."""
    make = next((make for suffixes, make in _FORMATS.items() if re.fullmatch(suffixes, _suffix(name))), None)
    if make is None:
        return None
    return gzip.compress(make().encode(), mtime=0) if name.endswith(".gz") else make().encode()


def _suffix(name: str) -> str:
    leaf = name.lower().rpartition("/")[2].removesuffix(".gz")
    return leaf.rpartition(".")[2] if "." in leaf else ""
