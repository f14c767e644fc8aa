"""The arguments of one call, and what else they may have meant if the library rejects them."""

import itertools
import json
from typing import Any, Dict, List, Sequence

from ...protocol.notation import is_moment, is_table_name
from ...protocol.readings import Interpretation, first_reading, has_own_form, later_readings
from ...protocol.values import Json, is_reference, is_tagged, tagged
from .. import paths
from ..faults import FAILED, Fault, attempt, brief
from ..values import Decoder
from .failures import said
from .signatures import Signature

_NUMBERS = (int, float)
_REJECTIONS = (TypeError, AttributeError, AssertionError)
_REJECTION_WORDS = ("must be", "should be", "expect", "requires", "unit", "unsupported", "truth value")

_TEXT_KEYS = 'An object\'s keys stay text. For other keys, pass {"$kind": "dict", "value": [[HANDLE, VALUE], ...]}.'


class Arguments:
    def __init__(
        self, given: Dict[str, Json], takes: Dict[str, List[str]], signature: Signature, decoder: Decoder
    ) -> None:
        if "args" in given and "args" not in signature.names and signature.rest and signature.rest not in given:
            given = {signature.rest if name == "args" else name: value for name, value in given.items()}
        self.given, self._takes, self._signature, self._decoder = given, takes, signature, decoder
        self.notes: List[str] = []
        signature.check(list(given))
        if signature.rest in given and not isinstance(given[signature.rest], list):
            value = given[signature.rest]
            self.given = dict(given, **{signature.rest: tagged("list", value) if is_reference(value) else [value]})
        self.read = {name: first_reading(value, self._forms(name, value)) for name, value in self.given.items()}

    def values(self) -> Dict[str, Any]:
        return {name: self._value(name) for name in self.read}

    def advice(self, error: Exception) -> List[str]:
        """The call is never repeated, since it may have changed something before it failed."""
        return self._misfits() + self._other_readings(error)

    def _other_readings(self, error: Exception) -> List[str]:
        """Only an error that reads like a complaint about a type earns any."""
        text = "{} {}".format(type(error).__name__, said(error)).lower()
        is_rejection = isinstance(error, _REJECTIONS) or any(word in text for word in _REJECTION_WORDS)

        def fits(reading: Interpretation) -> bool:
            if reading.cues is None or (reading.quoted and reading.quoted.lower() in text):
                return True
            return is_rejection and any(cue.lower() in text for cue in reading.cues)

        found = []
        for name, value in self.given.items():
            readings = filter(fits, later_readings(value, self._forms(name, value), self.read[name]))
            spelled = [_abridged(reading.argument) for reading in itertools.islice(readings, 2)]
            if spelled and name != self._signature.rest:
                found.append("For {}, you may mean {}.".format(name, " or ".join(spelled)))
        return found[:3]

    def _misfits(self) -> List[str]:
        """A sentence on each plain argument that is of no form that its parameter is known to take."""
        found = []
        for name, value in self.read.items():
            takes = [form for form in self._forms(name, value) if ":" not in form or form.startswith(("class", "enum"))]
            if set(takes) - {"null"} and not is_reference(value) and not has_own_form(value, takes):
                forms = " or ".join(form.rpartition(":")[2] for form in takes[:6])
                found.append(
                    "The parameter {!r} was given {}, and is known to take {}.".format(name, brief(value, 60), forms)
                )
        if any(type(value) is dict and any("(" in key for key in value) for value in self.given.values()):
            found.insert(0, _TEXT_KEYS)
        return found[:3]

    def _forms(self, name: str, value: Json) -> Sequence[str]:
        takes = (
            self._takes.get(name)
            or self._takes.get("" if name in self._signature.names else self._signature.extra or "")
            or []
        )
        if name == self._signature.rest:
            return ["list"] + ["list:" + form for form in takes]
        return takes + self._signature.annotated(name) if type(value) is str else takes

    def _value(self, name: str) -> Any:
        argument, given = self.read[name], self.given[name]
        if type(argument) in _NUMBERS:
            return argument
        self._decoder.takes = self._forms(name, given)
        try:
            if argument is not given and is_tagged(argument) and argument["$kind"] == "object":
                return self._instance(name, argument)
            return self._decoder.decode(argument)
        except Fault as fault:
            if argument is given or not _is_guess(argument):
                raise Fault("{}: {}".format(name, fault), fault.kind) from None
            # The library may know what to do with what we could not convert.
            is_time = argument["$kind"] == "object" and is_moment(given)
            self.read[name] = (
                dict(argument, value=tagged("datetime", given)) if is_time and argument["value"] is given else given
            )
            return self._value(name)
        finally:
            self._decoder.takes = ()

    def _instance(self, name: str, argument: Json) -> Any:
        """A constructor that takes any keyword would make an empty object of a dictionary that is meant as data."""
        content, cls = argument["value"], attempt(paths.resolve, argument["class"])
        if isinstance(content, dict) and not is_tagged(content) and cls is not FAILED:
            named = Signature(cls).names - {"args"}
            if named and content and not named.intersection(content):
                raise Fault("These are not the arguments of {}.".format(argument["class"]))
        found = self._decoder.decode(argument)
        if isinstance(content, list):  # whether a graph is directed, say, is not in the list
            self.notes.append("{} was read as a {}. For another class, pass a handle.".format(name, argument["class"]))
        return found


def _is_guess(argument: Json) -> bool:
    if not is_tagged(argument) or argument["$kind"] not in ("object", "array", "series", "table", "set", "quantity"):
        return False
    inner = argument["value"]["value"] if is_tagged(argument["value"]) else argument["value"]
    return not (isinstance(inner, str) and is_table_name(inner))


def _abridged(argument: Json) -> str:
    text = json.dumps(argument)
    if len(text) <= 160 or not is_tagged(argument):
        return text[:160]
    return json.dumps(dict(argument, value="...")).replace('"..."', "...")
