"""Numbers, text and bytes."""

import base64
import math
from typing import Any

from ...protocol.values import HANDLE, NOT_FINITE, Json, Spec, tagged
from .decoding import Decoder
from .encoding import MAX_INLINE, Encoder
from .kinds import NotEncodable, decodes, encodes, required, spelled_as_call, spells, views
from .spelling import Speller
from .viewing import Viewer

LARGEST_EXACT = 2**53  # in a client that has only doubles
_DIGITS_AT_ONCE = 10**500  # Python refuses to print a long integer in one piece


def spelled(number: float) -> Json:
    if math.isfinite(number):
        return number
    return "NaN" if number != number else "Infinity" if number > 0 else "-Infinity"


@encodes("null", "builtins.NoneType")
@encodes("bool", "builtins.bool")
def _encode_constant(value: Any, encoder: Encoder) -> Json:
    return value


@decodes("int")
def _decode_int(spec: Spec, decoder: Decoder) -> int:
    value = decoder.decode(spec["value"])
    if isinstance(value, str):
        return int(value, 16 if "x" in value else 10)
    if int(value) != value:
        raise ValueError("it is not whole")
    return int(value)


@spells("int")
def _spell_int(spec: Spec, speller: Speller) -> str:
    value = spec["value"]
    return hex(int(value, 16)) if isinstance(value, str) and "x" in value else repr(int(value))


@encodes("int", "builtins.int")
def _encode_int(value: int, encoder: Encoder) -> Json:
    if abs(value) <= LARGEST_EXACT:
        return value
    return tagged("int", str(value) if abs(value) < _DIGITS_AT_ONCE else hex(value))


@views("builtins.int")
def _view_int(value: int, viewer: Viewer) -> Json:
    number = int.__add__(value, 0)
    if abs(number) <= LARGEST_EXACT:
        return number
    viewer.is_exact = False
    viewer.spend(min(number.bit_length() // 4, 250))
    if number.bit_length() < 1024:
        return number
    if number.bit_length() > 400_000 and viewer.limit < 1 << 20:
        return viewer.box(value, None, truncated=True, bits=number.bit_length())
    digits = _digits(number)
    shown = viewer.cut(digits)
    return viewer.box(value, shown, shown != digits, digits=len(digits.lstrip("-")))


def _digits(number: int) -> str:
    rest, pieces = abs(number), []
    while rest:
        rest, piece = divmod(rest, _DIGITS_AT_ONCE)
        pieces.append(str(piece).zfill(500))
    return ("-" if number < 0 else "") + "".join(reversed(pieces)).lstrip("0")


@decodes("float")
def _decode_float(spec: Spec, decoder: Decoder) -> float:
    return float(decoder.decode(spec["value"]))


spelled_as_call("float", "float")


@encodes("float", "builtins.float")
def _encode_float(value: float, encoder: Encoder) -> Json:
    return spelled(value)


@views("builtins.float")
def _view_float(value: float, viewer: Viewer) -> Json:
    return viewer.number(float.__float__(value))


@decodes("complex")
def _decode_complex(spec: Spec, decoder: Decoder) -> complex:
    value = decoder.decode(spec["value"])
    if isinstance(value, str):
        text = value.replace(" ", "")
        return complex(text[:-1] + "j" if text.endswith("i") else text)
    if isinstance(value, dict):
        return complex(**value)
    return complex(*value) if isinstance(value, (list, tuple)) else complex(value)


@spells("complex")
def _spell_complex(spec: Spec, speller: Speller) -> str:
    value = spec["value"]
    if isinstance(value, str):
        return f"complex({value.replace(' ', '').replace('i', 'j')!r})"
    stars = "**" if isinstance(value, dict) else "*" if isinstance(value, list) else ""
    return f"complex({stars}{speller.of(value)})"


@encodes("complex", "builtins.complex")
def _encode_complex(value: complex, encoder: Encoder) -> Json:
    return tagged("complex", [spelled(value.real), spelled(value.imag)])


@views("builtins.complex")
def _view_complex(value: complex, viewer: Viewer) -> Json:
    parts = {"real": viewer.number(float(value.real)), "imag": viewer.number(float(value.imag))}
    return viewer.box(value, parts)


@decodes("decimal")
def _decode_decimal(spec: Spec, decoder: Decoder) -> Any:
    return required("decimal", "decimal").Decimal(str(spec["value"]))


@spells("decimal")
def _spell_decimal(spec: Spec, speller: Speller) -> str:
    return speller.call("decimal.Decimal", repr(str(spec["value"])))


@encodes("decimal", "decimal.Decimal")
def _encode_decimal(value: Any, encoder: Encoder) -> Json:
    return tagged("decimal", str(value))


@decodes("fraction")
def _decode_fraction(spec: Spec, decoder: Decoder) -> Any:
    value, fraction = spec["value"], required("fractions", "fraction").Fraction
    return fraction(*decoder.items(value)) if isinstance(value, list) else fraction(str(value))


@spells("fraction")
def _spell_fraction(spec: Spec, speller: Speller) -> str:
    value = spec["value"]
    return speller.call("fractions.Fraction", "*" + speller.of(value) if isinstance(value, list) else repr(str(value)))


@encodes("fraction", "fractions.Fraction")
def _encode_fraction(value: Any, encoder: Encoder) -> Json:
    return tagged("fraction", str(value))


@decodes("str", "escaped")
def _decode_str(spec: Spec, decoder: Decoder) -> str:
    text = spec["value"]
    if not isinstance(text, str):
        raise TypeError("it must be text")
    return text.encode("ascii").decode("unicode_escape") if spec.get("escaped") else text


@spells("str")
def _spell_str(spec: Spec, speller: Speller) -> str:
    return repr(_decode_str(spec, Decoder()))


@encodes("str", "builtins.str")
def _encode_str(value: str, encoder: Encoder) -> Json:
    if HANDLE.match(value):
        return tagged("str", "\\x6f" + value[1:], escaped=True)
    if not is_unicode(value):
        return tagged("str", value.encode("unicode_escape").decode(), escaped=True)
    if len(value) > MAX_INLINE and not any(mark in value for mark in "\r\0\ufeff"):
        return encoder.in_file(tagged("text", None), "text.txt", value.encode())
    return tagged("str", value) if value in NOT_FINITE else value


def is_unicode(text: str) -> bool:
    return text.encode("utf-8", "replace").decode() == text


@views("builtins.str")
def _view_str(value: str, viewer: Viewer) -> Json:
    return viewer.text("".join([value]))


@decodes("bytes", "encoding", "mutable")
def _decode_bytes(spec: Spec, decoder: Decoder) -> Any:
    value, encoding = spec["value"], spec.get("encoding", "utf-8")
    if isinstance(value, list):
        data = bytes(value)
    elif encoding == "file":
        data = decoder.read(value)
    elif encoding == "base64":
        data = base64.b64decode(value, validate=True)
    else:
        data = bytes.fromhex(value) if encoding == "hex" else value.encode(encoding)
    return bytearray(data) if spec.get("mutable") else data


@spells("bytes")
def _spell_bytes(spec: Spec, speller: Speller) -> str:
    value, encoding = spec["value"], spec.get("encoding", "utf-8")
    if encoding == "file":
        return speller.call("pathlib.Path", repr(value)) + ".read_bytes()"
    return repr(_decode_bytes(spec, Decoder()))


@encodes("bytes", "builtins.bytes", "builtins.bytearray")
def _encode_bytes(value: bytes, encoder: Encoder) -> Json:
    mutable = isinstance(value, bytearray) or None
    if len(value) > MAX_INLINE // 2:
        return encoder.in_file(tagged("bytes", None, encoding="file", mutable=mutable), "data.bin", bytes(value))
    text = _readable(value)
    if text is not None and not HANDLE.match(text):
        return tagged("bytes", text, mutable=mutable)
    return tagged("bytes", base64.b64encode(value).decode(), encoding="base64", mutable=mutable)


@views("builtins.bytes", "builtins.bytearray")
def _view_bytes(value: bytes, viewer: Viewer) -> Json:
    data = value[: viewer.limit]
    text = _readable(data)
    content = base64.b64encode(data).decode() if text is None else text
    shown = viewer.cut(content)
    encoding = "base64" if text is None else "utf-8"
    return viewer.box(value, shown, shown != content or data != value, length=len(value), encoding=encoding)


def _readable(data: bytes) -> Any:
    text = data.decode("utf-8", "replace")
    return text if "\ufffd" not in text and "".join(text.split()).isprintable() else None


@decodes("ellipsis")
def _decode_ellipsis(spec: Spec, decoder: Decoder) -> Any:
    return Ellipsis


@spells("ellipsis")
def _spell_ellipsis(spec: Spec, speller: Speller) -> str:
    return "..."


@encodes("object", "builtins.ellipsis")
def _encode_ellipsis(value: Any, encoder: Encoder) -> Json:
    return tagged("ellipsis", "...")


@decodes("pattern", "flags")
def _decode_pattern(spec: Spec, decoder: Decoder) -> Any:
    re = required("re", "pattern")
    try:
        return re.compile(spec["value"], spec.get("flags", 0))
    except re.error as error:
        raise ValueError(str(error)) from None


spelled_as_call("pattern", "re.compile", "flags")


@encodes("pattern", "re.Pattern", "_sre.SRE_Pattern")
def _encode_pattern(value: Any, encoder: Encoder) -> Json:
    if not isinstance(value.pattern, str):
        raise NotEncodable("a pattern of bytes")
    return tagged("pattern", value.pattern, flags=int(value.flags))
