"""What the authors' examples show of a parameter's tables, and which columns of a user's table label its rows.

Tracers record each table as a form: `table:like:` or `series:like:`, then JSON. The table reader applies these rules
to files, and the Python guest to records.
"""

import json
import re
import unicodedata
from typing import Callable, Dict, List, NamedTuple, Sequence, Tuple

MAX_COLUMNS = 30
# What pandas, readr and Arrow call a column that had no name.
UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?|\.\.\.1|__index_level_\d+__)\Z")
_IDENTIFIER = re.compile(r"(.* )?(ids?|code|label|name|barcode|accession|key|version)\Z|(sample|subject|patient)id\Z")
_SUBJECT = re.compile(
    r"(sample|specimen|clone|well|plot|plate|batch|lot|subject|patient|animal|site|station|group|strain|isolate|gene"
    r"|line|run|item|question|section|cell|tube|probe)s?( (no\.?|nr\.?|number))?\Z"
)
_NUMBERING = re.compile(r"(index|row|#|no\.?|nr\.?|obs)\Z")

# Of a user's column: "time", "duration", "text", "key" (distinct texts), "count" (0 or 1, then upward), "int", "float".
KindOf = Callable[[str], str]


class Unlabelled(ValueError):
    """The examples' rows have labels that mean something, and no column is plainly those."""


class Likeness(NamedTuple):
    """Only what all examples agree on. A kind is "time", "duration", "text", "int", "float", "bool" or "other"."""

    levels: List[Tuple[str, str]]  # of the index: the name, if any, and the kind of each
    columns: Dict[str, str]
    floats: bool  # they hold nothing but floats, so a column of any name is meant so

    def kind(self, name: str) -> str:
        return self.columns.get(name) or ("float" if self.floats and not names_labels(name) else "")


def form(base: str, index: Sequence[Tuple[str, str]], columns: Sequence[Tuple[str, str]]) -> str:
    shown = {"index": index, "columns": columns[:MAX_COLUMNS], "kinds": sorted({kind for _, kind in columns})}
    return "{}:like:{}".format(base, json.dumps(shown, sort_keys=True, separators=(",", ":")))


def forms_about_tables(takes: Sequence[str]) -> List[str]:
    return [each for each in takes if ":like:" in each or each.endswith((":float", ":int"))]


def likeness(takes: Sequence[str], shape: str) -> Likeness:
    """`shape` is what the table is to become: an "array", a "series", a "table" or bare "columns"."""
    if shape == "array":
        return Likeness([], {}, {each.rpartition(":")[2] for each in takes} & {"float", "int"} == {"float"})
    seen = [json.loads(each.partition(":like:")[2]) for each in takes if shape + ":like:" in each]
    columns: Dict[str, str] = {}
    for name, kind in (column for each in seen for column in each["columns"]):
        columns[name] = kind if columns.get(name, kind) == kind else "other"
    levels = zip(*[each["index"] for each in seen]) if len({len(each["index"]) for each in seen}) == 1 else ()
    index = [(_agreed([name for name, _ in level]), _agreed([kind for _, kind in level])) for level in levels]
    floats = {kind for each in seen for kind in each["kinds"]} == {"float"}
    return Likeness(index if all(name or kind for name, kind in index) else [], columns, floats)


def _agreed(words: List[str]) -> str:
    return words[0] if len(set(words)) == 1 else ""


def plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.match(plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])|[-.#]", " ", name))))


def names_labels(name: str) -> bool:
    """Whether a column of this name usually says which thing a row is about."""
    return is_identifier(name) or bool(_SUBJECT.match(plain_name(name)) or UNNAMED.match(name))


def row_labels(like: Likeness, names: List[str], kind_of: KindOf, own: List[str]) -> List[str]:
    """For a table or a series. `own` are the columns that the file itself marks as labels."""
    if not like.levels:
        return own
    spelled = {plain_name(name): name for name in names}
    named = [spelled.get(plain_name(name), "") if name else "" for name, _ in like.levels]
    if all(named):
        return named
    if len(own) == len(like.levels) > 1:
        return own
    name, kind = like.levels[0]
    free = own + [each for each in names if each not in like.columns and each not in own]
    found = _of_kind(kind, like, names, free, kind_of, own) if len(like.levels) == 1 else []
    # Names enter no arithmetic, so a table that has none to offer does as well with its rows numbered.
    has_names = bool(name) and any(kind_of(each) == "key" for each in free[:MAX_COLUMNS])
    if found or (len(like.levels) == 1 and kind == "text" and not has_names):
        return found
    words = {"time": "times", "text": "names", "duration": "durations"}
    theirs = " and ".join(json.dumps(name) if name else words.get(kind, "numbers") for name, kind in like.levels)
    raise Unlabelled(
        "In the authors' examples, the rows of this table are labelled by {}. Name the column that holds those, as in "
        '{{"$kind": "table", "value": ..., "index": NAME}}, or give "index": false to number the rows.'.format(theirs)
    )


def _of_kind(
    kind: str, like: Likeness, names: List[str], free: List[str], kind_of: KindOf, own: List[str]
) -> List[str]:
    if kind in ("time", "duration"):
        fitting = [name for name in free[:MAX_COLUMNS] if kind_of(name) == kind]
        return fitting if len(fitting) == 1 else [name for name in fitting if name in own]
    if kind != "text":
        return own if own and kind_of(own[0]) in ("int", "float") else []
    if own or not free or free[0] != names[0]:
        return own
    first = free[0]
    if names_labels(first):
        return [first] if kind_of(first) in ("key", "count", "int") else []
    could_be_data = "text" in like.columns.values() and not any(
        kind_of(name) in ("text", "key") for name in names[1:50]
    )
    return [first] if kind_of(first) == "key" and not could_be_data else []


def labels_of_numbers(names: List[str], kind_of: KindOf) -> List[str]:
    """For an array or a series: a first column that names or counts the rows, beside columns of numbers."""
    first, kind = names[0], kind_of(names[0])
    if kind in ("count", "int"):
        numbers_rows = is_identifier(first) or (
            kind == "count" and (_NUMBERING.match(first.lower()) or names_labels(first))
        )
        return [first] if numbers_rows and not any(map(names_labels, names[1:])) else []
    is_name = kind in ("key", "time") or (kind == "text" and bool(_NUMBERING.match(first.lower())))
    return [first] if is_name and all(kind_of(name) in ("count", "int", "float") for name in names[1:5]) else []
