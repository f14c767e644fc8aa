"""Plain made-up values, and the repository's own data files, for parameters that nothing else explains."""

import math
import re
from pathlib import Path, PurePosixPath

from toolrosella.adapters.scripts.usage import form_of
from toolrosella.repository.about import source_files
from toolrosella.repository.names import names_an_output
from toolrosella.toolkit.findings import Parameter
from toolrosella.toolkit.model import Json

MAX_DATA_BYTES = 20 << 20
_LENGTH = 48
_KINDS_OF_DATA = {
    "fasta": ".fasta .fa .faa .fna", "csv": ".csv", "hdf": ".hdf5 .h5", "h5py": ".hdf5 .h5", "json": ".json",
    "netcdf": ".nc", "fits": ".fits", "image": ".tif .tiff .png .jpg", "imread": ".tif .tiff .png .jpg", "wav": ".wav",
    "pdb": ".pdb", "vcf": ".vcf", "loadmat": ".mat", "excel": ".xlsx .xls", "np.load(": ".npy .npz", "xyz": ".xyz",
}  # fmt: skip
_PLAIN_DATA = (".csv", ".tsv", ".txt", ".dat", ".json")
_NOT_DATA = re.compile(r"(?i)requirements|runtime|licen[cs]e|readme|change|cmake|manifest|package|^docs?/")
_NAMES_A_FILE = re.compile(r"(?i).*(file_?(name)?|path|fname)$")
_NAMES_A_COUNT = re.compile(r"(?i)n|k|n[xyzt]|(n|num|max|min)_\w+|.*(count|size|order|level|degree|steps|length|days)")
_NAMES_A_SEQUENCE = re.compile(r"(?i)(.*_)?(seq|sequence|dna|peptide|protein)s?\d?")


class DataFiles:
    def __init__(self, source: Path) -> None:
        files = (file for file in source_files(source) if not _NOT_DATA.search(file))
        known = {*_PLAIN_DATA, *(suffix for suffixes in _KINDS_OF_DATA.values() for suffix in suffixes.split())}
        sizes = {file: (source / file).stat().st_size for file in files if PurePosixPath(file).suffix.lower() in known}
        self._files = [file for file in sizes if 0 < sizes[file] <= MAX_DATA_BYTES]

    def like(self, name: str, code: str) -> list[str]:
        """The likeliest for a parameter of this name in this code, one of each family such as `run_1`, `run_2`."""
        text = f"{name} {code}".lower()
        wanted = [suffix for word, suffixes in _KINDS_OF_DATA.items() if word in text for suffix in suffixes.split()]
        words = set(re.findall(r"[a-z]{3,}", text)) - {"file", "data"}

        def fit(file: str) -> tuple[bool, int]:
            return not file.lower().endswith(tuple(wanted)), -len(words & set(re.findall(r"[a-z]{3,}", file.lower())))

        families: dict[str, str] = {}
        for file in sorted((each for each in self._files if each.lower().endswith((*wanted, *_PLAIN_DATA))), key=fit):
            families.setdefault(re.sub(r"\d+", "", file), file)
        return list(families.values())[:4]


def is_output(parameter: Parameter, signs: set[str]) -> bool:
    is_a_file = "path" in parameter.takes or _NAMES_A_FILE.fullmatch(parameter.name)
    return "output" in signs or bool(is_a_file and names_an_output(parameter.name))


def is_input(parameter: Parameter, signs: set[str]) -> bool:
    is_named_so = _NAMES_A_FILE.fullmatch(parameter.name) and not signs & {"sequence", "array"}
    return "input" in signs or "path" in parameter.takes[:1] or bool(is_named_so)


def invented(parameter: Parameter, signs: set[str], place: int) -> list[Json]:
    """Likeliest first; none for an object or a function. `place` keeps a call's arguments from being equal."""
    declared = next((form for form in parameter.takes if form not in ("object", "null")), "")
    form = declared or form_of(signs)
    if _NAMES_A_SEQUENCE.fullmatch(parameter.name) and form in ("", "str") and "arithmetic" not in signs:
        return ["ATGGCCATTGTAATGGGCCGCTGAAAGGGTGCCCGA"[3 * place :], "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQ"[place:]]
    if not form and signs & {"object", "function", "keyed", "dict"}:
        return []
    if not form:
        is_many = signs & {"sequence", "reduced", "list"}
        is_count = "int" in signs or _NAMES_A_COUNT.fullmatch(parameter.name)
        form = "str" if signs & {"str", "text"} else "list" if is_many else "int" if is_count else "float"
    if form in ("array", "series", "list", "list:float", "list:int"):
        return _many(form.partition(":")[0], parameter, signs, place)
    plain: dict[str, list[Json]] = {
        "float": [0.5 + place / 8, 2.0 + place, 300.0 + place],
        "int": [3 + place, 2, 8],
        "bool": [True, False],
        "str": ["example"],
    }
    return plain.get(form, [])


def _many(form: str, parameter: Parameter, signs: set[str], place: int) -> list[Json]:
    """Fractions, then rising whole numbers, then labels; or a square matrix, then a tall one."""
    fractions = [round(0.5 + 0.3 * math.sin(0.7 * at + place), 3) for at in range(_LENGTH)]
    rising = [30 + 25 * at + (at * at + place) % 7 for at in range(_LENGTH)]
    labels = [(at + place * (at % 5 == 0)) % 4 for at in range(_LENGTH)]
    square = [[fractions[3 * row + column] + (row == column) for column in range(3)] for row in range(3)]
    tall = [[round(value**power, 3) for power in (1, 2, -1)] for value in fractions[:16]]
    values: list[Json] = [square, tall, fractions] if "matrix" in signs else [fractions, rising, labels]
    if form == "series" or re.search(r"(?i)label|pred|class", parameter.name):
        values.sort(key=lambda value: value is not (rising if form == "series" else labels))
    if form == "list" and "list" not in signs and not parameter.takes:
        return [values[0], *({"$kind": "array", "value": value} for value in values[1:])]
    return values if form == "list" or form in parameter.takes else [{"$kind": form, "value": each} for each in values]
