"""Sparse and labelled arrays, symbolic expressions, images and random generators."""

import sys
from typing import Any, Dict, List

from ...protocol.values import Json, Spec, tagged
from ..faults import Fault
from .arrays import decode_array, encode_array, members_shown, spell_members
from .decoding import Decoder
from .encoding import Encoder
from .kinds import NotEncodable, decodes, encodes, is_a, required, spelled_as_call, spells, views
from .spelling import Speller
from .viewing import Viewer

_SPARSE_FORMATS = ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
_SPARSE_CLASSES = [name + ending for name in _SPARSE_FORMATS for ending in ("_matrix", "_array")]
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


@decodes("sparse", "rows", "columns", "shape", "type")
def _decode_sparse(spec: Spec, decoder: Decoder) -> Any:
    """Dense rows, or the members at `rows` and `columns`."""
    sparse, name = required("scipy.sparse", "sparse"), spec.get("type", "csr_matrix")
    if name not in _SPARSE_CLASSES:
        raise ValueError("its type must be one such as csr_matrix or coo_array")
    content = decode_array({"value": spec["value"]}, decoder)
    if "rows" in spec:
        places = tuple(decoder.decode(spec[key]) for key in ("rows", "columns"))
        content = sparse.coo_matrix((content, places), shape=tuple(spec["shape"]) if "shape" in spec else None)
    return getattr(sparse, name)(content)


@spells("sparse")
def _spell_sparse(spec: Spec, speller: Speller) -> str:
    source = speller.as_kind("array", {"value": spec["value"]})
    if "rows" in spec:
        places = f"({source}, ({speller.of(spec['rows'])}, {speller.of(spec['columns'])}))"
        source = speller.call("scipy.sparse.coo_matrix", places, shape=spec.get("shape"))
    return speller.call(f"scipy.sparse.{spec.get('type', 'csr_matrix')}", source)


@encodes("sparse", *["scipy." + name for name in _SPARSE_CLASSES])
def _encode_sparse(value: Any, encoder: Encoder) -> Json:
    if len(value.shape) != 2:
        raise NotEncodable("a sparse array that is not a matrix")
    members = value.tocoo()
    data, rows, columns = (encode_array(part, encoder) for part in (members.data, members.row, members.col))
    shape = [int(size) for size in value.shape]
    return tagged("sparse", data, rows=rows, columns=columns, shape=shape, type=type(value).__name__)


@views(*["scipy." + name for name in _SPARSE_CLASSES])
def _view_sparse(value: Any, viewer: Viewer) -> Json:
    members = value.tocoo()
    parts = (("rows", members.row), ("columns", members.col), ("data", members.data))
    content = {name: members_shown(part, viewer) for name, part in parts}
    shape = [int(size) for size in value.shape]
    return viewer.box(value, content, shape=shape, dtype=str(value.dtype), stored=int(members.nnz))


@decodes("labelled", "dims", "coords", "name", "attrs")
def _decode_labelled(spec: Spec, decoder: Decoder) -> Any:
    labels = {key: decoder.decode(spec[key]) for key in ("dims", "coords", "name", "attrs") if key in spec}
    return required("xarray", "labelled").DataArray(decode_array({"value": spec["value"]}, decoder), **labels)


@spells("labelled")
def _spell_labelled(spec: Spec, speller: Speller) -> str:
    labels = {key: spec.get(key) for key in ("dims", "coords", "name", "attrs")}
    return speller.call("xarray.DataArray", spell_members(spec["value"], speller), **labels)


@decodes("dataset", "coords", "attrs")
def _decode_dataset(spec: Spec, decoder: Decoder) -> Any:
    xarray, content = required("xarray", "dataset"), decoder.decode(spec["value"])
    if isinstance(content, str):
        return xarray.open_dataset(content)
    return xarray.Dataset(content, **{key: decoder.decode(spec[key]) for key in ("coords", "attrs") if key in spec})


spelled_as_call("dataset", "xarray.Dataset", "coords", "attrs")


def _variables(variables: Any) -> Dict[Any, Any]:
    if any(is_a(index, "pandas.MultiIndex") for index in getattr(variables, "indexes", {}).values()):
        raise NotEncodable("stacked coordinates")
    return {name: (each.dims, each.data, dict(each.attrs)) for name, each in variables.items()}


@encodes("labelled", "xarray.DataArray")
def _encode_labelled(value: Any, encoder: Encoder) -> Json:
    if type(value.data).__name__ != "ndarray":
        raise NotEncodable("a labelled array of another library's data")
    labels = {
        "dims": list(value.dims),
        "coords": _variables(value.coords),
        "name": value.name,
        "attrs": dict(value.attrs),
    }
    more = {key: encoder.encode(item) for key, item in labels.items() if item is not None and item != {}}
    return tagged("labelled", encode_array(value.data, encoder), **more)


@encodes("dataset", "xarray.Dataset")
def _encode_dataset(value: Any, encoder: Encoder) -> Json:
    coords, attrs = encoder.encode(_variables(value.coords)), encoder.encode(dict(value.attrs))
    return tagged("dataset", encoder.encode(_variables(value.data_vars)), coords=coords, attrs=attrs)


@views("xarray.DataArray")
def _view_labelled(value: Any, viewer: Viewer) -> Json:
    """Only what is shown is loaded."""
    if viewer.width is None:
        viewer.expect(value.size)
    head = value if viewer.width is None else value[(slice(viewer.width + 1),) * value.ndim]
    content = {
        "data": members_shown(head.values, viewer),
        "dims": [str(name) for name in value.dims],
        "coords": {str(name): members_shown(each.values, viewer) for name, each in head.coords.items()},
        "attrs": viewer.view(dict(value.attrs)),
    }
    units = getattr(head.data, "units", None)
    details = {
        "name": viewer.view(value.name),
        "dtype": str(value.dtype),
        "unit": None if units is None else str(units),
    }
    return viewer.box(value, content, head.shape != value.shape, shape=list(value.shape), **details)


@views("xarray.Dataset")
def _view_dataset(value: Any, viewer: Viewer) -> Json:
    content = {"variables": viewer.view(dict(value.data_vars)), "attrs": viewer.view(dict(value.attrs))}
    return viewer.box(value, content, sizes={str(name): size for name, size in value.sizes.items()})


@decodes("expression")
def _decode_expression(spec: Spec, decoder: Decoder) -> Any:
    """A tree such as ["Add", ["Pow", "x", 2], 1]. Text is only ever a symbol's name, since SymPy would evaluate it."""
    return _from_tree(spec["value"], required("sympy", "expression"))


@spells("expression")
def _spell_expression(spec: Spec, speller: Speller) -> str:
    tree = spec["value"]
    if not isinstance(tree, list):
        return speller.call(f"sympy.{ {str: 'Symbol', int: 'Integer', float: 'Float'}[type(tree)] }", repr(tree))
    head, *rest = tree
    if head == "S":
        return speller.script.symbol(f"sympy.S.{rest[0]}")
    if head == "Symbol":
        return speller.call("sympy.Symbol", repr(rest[0]), *(f"**{each!r}" for each in rest[1:]))
    if head == "Float":
        return speller.call("sympy.Float", repr(rest[0]), precision=rest[1])
    if head == "Function":
        return speller.call("sympy.Function", repr(rest[0])) + f"({', '.join(_branches(speller, rest[1:]))})"
    return speller.call(f"sympy.{head}", *_branches(speller, rest))


def _from_tree(tree: Json, sympy: Any) -> Any:
    if isinstance(tree, str):
        if not tree.isidentifier():
            advice = 'write a tree such as ["Add", ["Pow", "x", 2], 1], or pass the handle that sympy.sympify gives'
            raise ValueError("text is a symbol's name; " + advice)
        return sympy.Symbol(tree)
    if type(tree) in (int, float):
        return sympy.Integer(tree) if isinstance(tree, int) else sympy.Float(tree)
    head, *rest = tree
    if head == "Symbol":
        return sympy.Symbol(rest[0], **(rest[1] if rest[1:] else {}))
    if head == "Float":
        return sympy.Float(str(rest[0]), precision=rest[1])
    if head == "Function":
        return sympy.Function(rest[0])(*[_from_tree(each, sympy) for each in rest[1:]])
    if head == "S" and not rest[0].startswith("_") and isinstance(getattr(sympy.S, rest[0]), sympy.Basic):
        return getattr(sympy.S, rest[0])
    cls = getattr(sympy, head, None) or getattr(sympy.functions.elementary.piecewise, head)
    if not (isinstance(cls, type) and issubclass(cls, sympy.Basic)):
        raise ValueError("{} is not a class of expressions".format(head))
    return cls(*[_from_tree(each, sympy) for each in rest])


def _as_tree(value: Any, sympy: Any) -> Json:
    name = type(value).__name__
    if value.is_Integer and abs(value) < 2**53:
        return int(value)
    if isinstance(type(value), sympy.core.singleton.Singleton) and not value.is_Rational:
        return ["S", {"BooleanTrue": "true", "BooleanFalse": "false"}.get(name, name)]
    if value.is_Rational and max(abs(value.p), value.q) < 2**53:
        return ["Rational", int(value.p), int(value.q)]
    if name == "Float":
        if value._prec == 53 and sympy.Float(float(value)) == value and abs(float(value)) < 1e308:
            return float(value)
        return ["Float", sympy.srepr(value).split("'")[1], value._prec]
    if name == "Symbol":
        is_bare = value == sympy.Symbol(value.name) and value.name.isidentifier()
        return (
            value.name
            if is_bare
            else ["Symbol", value.name, dict(getattr(value, "_assumptions_orig", value.assumptions0))]
        )
    head = ["Function", name] if isinstance(value, sympy.core.function.AppliedUndef) else [name]
    return head + [_as_tree(each, sympy) for each in value.args]


@encodes("expression", "sympy.Basic+")
def encode_expression(value: Any, encoder: Encoder) -> Json:
    sympy = sys.modules["sympy"]
    tree = _as_tree(value, sympy)
    again = _from_tree(tree, sympy)
    if type(again) is not type(value) or again != value or str(tree).count("[") > 2000 or _depth(tree) > 24:
        raise NotEncodable("an expression that its tree does not give")
    return tagged("expression", tree)


def _depth(tree: Json) -> int:
    return 1 + max(map(_depth, tree)) if isinstance(tree, list) else 0


@views("sympy.Basic")
def _view_expression(value: Any, viewer: Viewer) -> Json:
    if value.is_Number:
        number = int(value) if value.is_Integer else float(value)
        if value.is_Integer or not value.is_finite or (0 < abs(number) < float("inf")) or value.is_zero:
            return viewer.view(number)
    if type(value).__name__ in ("BooleanTrue", "BooleanFalse"):
        return bool(value)
    if type(value).__name__ == "Tuple":
        return viewer.view(tuple(value))
    text = str(value)
    shown = viewer.cut(text)
    return viewer.box(value, shown, shown != text)


@views("sympy.MatrixBase", "sympy.NDimArray")
def _view_symbolic_matrix(value: Any, viewer: Viewer) -> Json:
    return viewer.box(value, viewer.view(value.tolist()), shape=[int(size) for size in value.shape])


@decodes("image", "mode")
def _decode_image(spec: Spec, decoder: Decoder) -> Any:
    image, content = required("PIL.Image", "image"), decoder.decode(spec["value"])
    found = image.open(content) if isinstance(content, str) else image.fromarray(decode_array(spec, decoder))
    return found.convert(spec["mode"]) if "mode" in spec else found


@spells("image")
def _spell_image(spec: Spec, speller: Speller) -> str:
    if isinstance(spec["value"], str):
        return speller.call("PIL.Image.open", repr(spec["value"]))
    return speller.call("PIL.Image.fromarray", speller.as_kind("array", spec))


@encodes("image", "PIL.Image+")
def _encode_image(value: Any, encoder: Encoder) -> Json:
    if value.mode not in ("1", "L", "RGB", "RGBA", "I", "F"):
        raise NotEncodable("an image that is more than its pixels")
    return tagged("image", encode_array(sys.modules["numpy"].array(value), encoder))


@views("PIL.Image")
def _view_image(value: Any, viewer: Viewer) -> Json:
    return viewer.box(value, {"mode": value.mode, "width": value.width, "height": value.height})


@views("matplotlib.Artist")
def _view_artist(value: Any, viewer: Viewer) -> Json:
    """Its picture is among the reply's files."""
    return viewer.box(value, viewer.cut(str(value)))


@decodes("random", "type")
def _decode_random(spec: Spec, decoder: Decoder) -> Any:
    """From a seed, or from a whole state."""
    seen = [form[len("random:") :] for form in decoder.takes if form.startswith("random:")]
    name, state = spec.get("type") or (seen or ["Generator"])[0], decoder.decode(spec["value"])
    if name not in ("Random", "RandomState", "Generator"):
        raise ValueError("its type must be Random, RandomState or Generator")
    module = required("random" if name == "Random" else "numpy.random", "random")
    if isinstance(state, int):
        return getattr(module, "default_rng" if name == "Generator" else name)(state)
    if name == "Generator":
        bits = getattr(module, _BIT_GENERATORS[_BIT_GENERATORS.index(state["bit_generator"])])()
        bits.state = state
        return module.Generator(bits)
    generator = getattr(module, name)()
    (generator.setstate if name == "Random" else generator.set_state)(state)
    return generator


@spells("random")
def _spell_random(spec: Spec, speller: Speller) -> str:
    seen = [form.removeprefix("random:") for form in speller.takes if form.startswith("random:")]
    name = spec.get("type") or (seen or ["Generator"])[0]
    if not isinstance(spec["value"], int):
        raise Fault("A script cannot spell a generator's whole state. Give a seed.")
    paths = {"Random": "random.Random", "RandomState": "numpy.random.RandomState"}
    return speller.call(paths.get(name, "numpy.random.default_rng"), repr(spec["value"]))


@encodes(
    lambda value: ["random", "random:" + type(value).__name__], "random.Random", "numpy.RandomState", "numpy.Generator"
)
def _encode_random(value: Any, encoder: Encoder) -> Json:
    name = type(value).__name__
    state = (
        value.getstate()
        if name == "Random"
        else value.get_state()
        if name == "RandomState"
        else value.bit_generator.state
    )
    return tagged("random", encoder.encode(state), type=name)


def _branches(speller: Speller, trees: List[Json]) -> List[str]:
    return [speller.as_kind("expression", {"value": tree}) for tree in trees]
