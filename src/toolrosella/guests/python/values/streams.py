"""Files, their names and their content."""

import codecs
import io
import json
import os
import pathlib
import re
from typing import Any, List, Optional

from ...protocol.text import NAME_IT, NotText, decoded, encoding_of
from ...protocol.values import Json, Spec, tagged
from .decoding import Decoder
from .encoding import Encoder
from .kinds import NotEncodable, decodes, encodes, required, script_helpers, spelled_as_call, spells, views
from .spelling import Speller
from .viewing import Viewer

MAX_COPIED = 64 << 20
_MOST_CHECKED = 8 << 20
_MODE = re.compile(r"[rwax](?:[bt]?\+?|\+[bt])\Z")


@decodes("path")
def _decode_path(spec: Spec, decoder: Decoder) -> pathlib.Path:
    return pathlib.Path(decoder.path(spec["value"]))


spelled_as_call("path", "pathlib.Path")


@encodes(lambda _: ["path", "path:pathlib"], "pathlib.PosixPath")
def _encode_path(value: pathlib.Path, encoder: Encoder) -> Json:
    encoder.pinned = True
    return tagged("path", str(value))


@views("pathlib.PurePath")
def _view_path(value: pathlib.PurePath, viewer: Viewer) -> Json:
    return viewer.text(str(value))


@decodes("text", "encoding")
def _decode_text(spec: Spec, decoder: Decoder) -> str:
    return _as_text(decoder.read(spec["value"]), spec.get("encoding"))


@spells("text")
def _spell_text(spec: Spec, speller: Speller) -> str:
    encoding = f", {spec['encoding']!r}" if "encoding" in spec else ""
    return f"{speller.script.helper('read_text')}({speller.of(spec['value'])}{encoding})"


def _as_text(data: bytes, encoding: Optional[str]) -> str:
    try:
        return decoded(data, encoding)
    except NotText as error:
        raise ValueError("{} {}".format(error, NAME_IT)) from None


@decodes("file", "mode", "encoding", "position")
def decode_file(spec: Spec, decoder: Decoder) -> Any:
    """It is not closed after the call, since the result may go on reading it."""
    path, mode, encoding = decoder.path(spec["value"]), spec.get("mode", "r"), spec.get("encoding")
    if not _MODE.match(mode):
        raise ValueError("the mode must be one such as r, rb, w, wb or a")
    if encoding is None and mode in ("r", "rt"):
        with open(path, "rb") as start:
            data = start.read(_MOST_CHECKED)
        encoding = encoding_of(data)
        if len(data) < _MOST_CHECKED:
            _as_text(data, None)  # the library would fail on it too, without saying what to do
    file = open(path, mode, encoding=None if "b" in mode else encoding or "utf-8")  # noqa: SIM115
    if "position" in spec:
        file.seek(spec["position"])
    if file.writable():
        decoder.outputs.add(file)
    return file


spelled_as_call("file", "open", "mode", "encoding")


def _file_forms(value: Any) -> List[str]:
    mode = str(getattr(value, "mode", "r"))
    return ["file" if mode in ("r", "rt") else "file:" + mode]


@encodes(_file_forms, "_io.TextIOWrapper", "_io.BufferedReader", "_io.BufferedWriter", "_io.BufferedRandom")
def _encode_file(value: Any, encoder: Encoder) -> Json:
    raw = getattr(getattr(value, "buffer", value), "raw", None)
    if type(raw) is not io.FileIO or not os.path.isfile(value.name) or isinstance(value.name, int):
        raise NotEncodable("a stream that is not a plain file")
    name, position = os.path.basename(value.name), value.tell()
    encoder.pinned = True
    if value.writable():
        if position or os.path.getsize(value.name):
            raise NotEncodable("a file that is partly written")
        return tagged("file", name, mode="wb+" if value.mode == "rb+" else value.mode)
    if os.path.getsize(value.name) > MAX_COPIED:
        raise NotEncodable("a file that is too large")
    encoding = codecs.lookup(getattr(value, "encoding", "utf-8")).name
    mode = None if value.mode == "r" else value.mode
    spec = tagged(
        "file", None, mode=mode, position=position or None, encoding=None if encoding == "utf-8" else encoding
    )
    with open(value.name, "rb") as file:
        return encoder.in_file(spec, name, file.read())


@decodes("stringio", "position")
@decodes("bytesio", "position")
def _decode_buffer(spec: Spec, decoder: Decoder) -> Any:
    content = decoder.decode(spec["value"])
    if spec["$kind"] == "stringio":
        stream: Any = io.StringIO(content)
    else:
        stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    stream.seek(spec.get("position", 0))
    return stream


spelled_as_call("stringio", "io.StringIO")


@spells("bytesio")
def _spell_bytesio(spec: Spec, speller: Speller) -> str:
    return speller.call(
        "io.BytesIO", speller.of(spec["value"]) + (".encode()" if isinstance(spec["value"], str) else "")
    )


def _buffer_forms(value: Any) -> List[str]:
    """An empty one is there to be written."""
    is_output = value.closed or not value.getvalue()
    mode = ("w" if is_output else "r") + ("b" if isinstance(value, io.BytesIO) else "")
    return ["file" if mode == "r" else "file:" + mode]


@encodes(_buffer_forms, "_io.StringIO", "_io.BytesIO")
def _encode_buffer(value: Any, encoder: Encoder) -> Json:
    return tagged(type(value).__name__.lower(), encoder.encode(value.getvalue()), position=value.tell() or None)


@views("_io.StringIO", "_io.BytesIO")
def _view_buffer(value: Any, viewer: Viewer) -> Json:
    return viewer.box(value, viewer.view(value.getvalue()))


@decodes("stored")
def _decode_stored(spec: Spec, decoder: Decoder) -> Any:
    """A large argument, as a zip file of its JSON and its arrays."""
    zipfile = required("zipfile", "stored")
    if decoder.archive is not None:
        raise ValueError("one stored value cannot hold another")
    try:
        with zipfile.ZipFile(decoder.path(spec["value"])) as decoder.archive:
            return decoder.decode(json.loads(decoder.read("value.json").decode()))
    except zipfile.BadZipFile as error:
        raise ValueError(str(error)) from None
    finally:
        decoder.archive = None


script_helpers(r"""
def read_text(path, encoding=None):
    import json

    with open(path, "rb") as file:
        data = file.read()
    text = data.decode(encoding or json.detect_encoding(data))
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
""")
