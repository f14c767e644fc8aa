"""The arrays of PyTorch, JAX and TensorFlow."""

from typing import Any, List

from ...protocol.forms import MAKERS
from ...protocol.values import Json, Spec, is_reference, tagged
from ..faults import Fault, brief, choices
from .arrays import decode_array, encode_array, spell_members, view_array
from .decoding import Decoder
from .encoding import Encoder
from .kinds import NotEncodable, class_key, decodes, encodes, required, spells, views
from .spelling import Speller
from .viewing import Viewer

_LIBRARIES = {"torch.Tensor": "torch", "jaxlib.ArrayImpl": "jax", "tensorflow.EagerTensor": "tensorflow"}
_PRECISIONS = ("float16", "float32", "float64")


@decodes("tensor", "library", "requires_grad")
def _decode_tensor(spec: Spec, decoder: Decoder) -> Any:
    """Plain numbers get the precision that the library's models have."""
    library, value = spec.get("library", "torch"), spec["value"]
    if not isinstance(library, str) or library not in MAKERS:
        raise Fault("There are no tensors of {}.{}".format(brief(library), choices(str(library), MAKERS)))
    if spec.get("requires_grad") and library != "torch":
        raise Fault("Only PyTorch's tensors take requires_grad.")
    module, _, name = MAKERS[library].rpartition(".")
    package, members = required(module, "tensor"), decode_array({"value": value}, decoder)
    is_plain_float = hasattr(members, "dtype") and members.dtype.kind == "f" and not is_reference(value)
    if library == "torch":
        found = package.tensor(members, dtype=package.get_default_dtype() if is_plain_float else None)
        return found.requires_grad_(bool(spec.get("requires_grad")))
    return getattr(package, name)(members.astype("float32") if is_plain_float and library != "jax" else members)


@spells("tensor")
def _spell_tensor(spec: Spec, speller: Speller) -> str:
    maker, value = MAKERS[spec.get("library", "torch")], spec["value"]
    members = spell_members(value, speller)
    return speller.call(maker, members, requires_grad=spec.get("requires_grad"))


def _forms(value: Any) -> List[str]:
    """These libraries do not promote one precision to another, so it is part of the form."""
    dtype = str(getattr(value.dtype, "name", value.dtype)).rpartition(".")[2]
    members = dtype if dtype in _PRECISIONS else "other"
    return ["array", "array:" + _LIBRARIES[class_key(type(value))], "array:tensor-" + members]


@encodes(_forms, *_LIBRARIES)
def _encode_tensor(value: Any, encoder: Encoder) -> Json:
    if getattr(value, "grad_fn", None) is not None:
        raise NotEncodable("a tensor that is part of a computation")
    members, library = as_numpy(value), _LIBRARIES[class_key(type(value))]
    if members.dtype.kind not in "biufc" or getattr(value, "weak_type", False):
        raise NotEncodable("a tensor whose type NumPy lacks")
    return tagged(
        "tensor",
        encode_array(members, encoder),
        library=None if library == "torch" else library,
        requires_grad=getattr(value, "requires_grad", None) or None,
    )


@views("jax.Array", *_LIBRARIES)
def _view_tensor(value: Any, viewer: Viewer) -> Json:
    content = view_array(as_numpy(value), viewer)
    if isinstance(content, dict) and content is viewer.last_box:
        content["type"] = type(value).__name__
    return content


def as_numpy(value: Any) -> Any:
    return required("numpy", "array").asanyarray(value.detach().cpu() if hasattr(value, "detach") else value)
