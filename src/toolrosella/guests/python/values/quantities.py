"""Numbers with units, in the classes of whichever unit library the toolkit uses."""

import importlib.util
import re
import sys
from typing import Any, Iterator, List, Optional, Sequence, Tuple

from ...protocol.columns import READER_OPTIONS
from ...protocol.notation import amount
from ...protocol.values import NOT_FINITE, Json, Spec, is_reference, tagged
from ..faults import FAILED, Fault, attempt
from .arrays import decode_array, members_shown
from .decoding import Decoder
from .encoding import Encoder, public_path
from .kinds import NotEncodable, class_key, decodes, encodes, optional, required, script_helpers, spells, views
from .spelling import Speller
from .viewing import Viewer

LIBRARIES = ("astropy", "pint", "unyt", "quantities", "openmm", "brian2")
_SIMPLE_SUBCLASSES = ("Angle", "Latitude", "Longitude", "Distance")
_FACTOR = re.compile(r"\s*([*/]?)\s*([^\W\d]\w*|1)(?:\s*(?:\*\*|\^)\s*\(?(-?\d+(?:\.\d+)?)\)?)?\s*")
# The `quantities` and `unyt` packages evaluate a unit's text, so they get only names, numbers and operators.
_UNIT = re.compile(r"(?:[^\W\d_]\w*|\d+(?:\.\d+)?(?![^\W\d])|[-+*/^()%° ])*\Z")
_CALL = re.compile(r"[\w)]\s*\(|__")


@decodes("quantity", "unit", "library", "class", *READER_OPTIONS)
def decode_quantity(spec: Spec, decoder: Decoder) -> Any:
    value, text = spec["value"], spec.get("unit")
    if text is None:
        parts = amount(value) if isinstance(value, str) else None
        if parts is None:
            raise ValueError('it needs a "unit", or text such as "5 km"')
        value, text = parts
    magnitude = decoder.decode(value)
    if isinstance(magnitude, (list, str)):
        options = {key: spec[key] for key in READER_OPTIONS if key in spec}
        magnitude = decode_array(dict(options, value=value), decoder)
    library = spec.get("library") or library_for(decoder.reach.packages, decoder.takes)
    unit = decoder.decode(text) if is_reference(text) else _unit(text, library, decoder.reach.packages)
    if "class" in spec:
        return decoder.reach.symbol(spec["class"])(magnitude, unit)
    return _quantity(magnitude, unit, library)


@spells("quantity")
def _spell_quantity(spec: Spec, speller: Speller) -> str:
    value, unit = (spec["value"], spec["unit"]) if "unit" in spec else amount(spec["value"]) or (None, None)
    if isinstance(value, (list, str)) and value not in list(NOT_FINITE):
        value = {key: item for key, item in spec.items() if key not in ("unit", "library")} | {"$kind": "array"}
    if not isinstance(unit, str):
        return f"({speller.of(value)} * {speller.of(unit)})"
    if "class" in spec:
        return speller.call(spec["class"], speller.of(value), repr(unit))
    return _with_unit(speller, speller.of(value), unit, spec)


@decodes("unit", "library")
def decode_unit(spec: Spec, decoder: Decoder) -> Any:
    packages = decoder.reach.packages
    return _unit(spec["value"], spec.get("library") or library_for(packages, decoder.takes), packages)


@spells("unit")
def _spell_unit(spec: Spec, speller: Speller) -> str:
    return _with_unit(speller, "None", spec["value"], spec)


def library_for(packages: Sequence[str], takes: Sequence[str]) -> str:
    seen = [form.partition(":")[2].partition(".")[0] for form in takes]
    used = (class_key(type(value)).partition(".")[0] for value in _globals_of(packages))
    installed = _installed()
    if not installed:
        raise Fault("This toolkit has no library for units. Give a plain number, in the unit that the tool documents.")
    for names in (installed if len(installed) == 1 else (), seen, packages, used, sys.modules):
        for name in names:
            if name in installed:
                return name
    return installed[0]


def _installed() -> List[str]:
    return [name for name in LIBRARIES if name in sys.modules or importlib.util.find_spec(name)]


def _globals_of(packages: Sequence[str]) -> Iterator[Any]:
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in packages:
            yield from list(getattr(module, "__dict__", {}).values())


def _registry(packages: Sequence[str]) -> Any:
    """Pint's quantities work only with others of their own registry, so the library's is looked for."""
    pint = required("pint", "quantity")
    own = [package for package in packages if package != "pint"]
    for _ in range(2):
        for value in _globals_of(own):
            if issubclass(type(value), pint.UnitRegistry):
                return value
        if not any([attempt(optional, name + ".units") not in (None, FAILED) for name in own]):  # noqa: C419
            break
    return pint.get_application_registry()


_registries: List[Any] = []


def _unit(text: str, library: str, packages: Sequence[str]) -> Any:
    if library not in LIBRARIES:
        raise ValueError("the library must be one of " + ", ".join(LIBRARIES))
    if library == "astropy":
        units = required("astropy.units", "quantity")
        found = attempt(units.Unit, text)
        if found is not FAILED:
            return found
        with required("astropy.units.imperial", "quantity").enable():
            return units.Unit(text)
    if library == "pint":
        if not _registries:
            _registries.append(_registry(packages))
        return _registries[0].Unit(text)
    if library in ("openmm", "brian2"):
        return _product(text, required(library + (".unit" if library == "openmm" else ".units"), "quantity"))
    if len(text) > 100 or not _UNIT.match(text) or _CALL.search(text):
        raise ValueError("a unit has only names, numbers and operators, such as kg*m/s**2")
    module = required(library, "quantity")
    return module.Unit(text) if library == "unyt" else module.Quantity(1.0, text)


def _product(text: str, units: Any) -> Any:
    """For libraries that have names for their units, but do not read text."""
    symbols = {each.get_symbol(): each for each in vars(units).values() if hasattr(type(each), "get_symbol")}
    result: Any = None
    while text:
        match = _FACTOR.match(text)
        if match is None:
            raise ValueError("a unit is a product of powers, such as kilojoule/mole/nanometer**2")
        sign, name, power = match.groups()
        text = text[match.end() :]
        if name != "1":
            unit = symbols.get(name) or getattr(units, name.lstrip("_"))
            exponent = float(power or 1) * (-1 if sign == "/" else 1)
            unit = unit if exponent == 1 else unit ** (int(exponent) if exponent.is_integer() else exponent)
            result = unit if result is None else result * unit
    return result


def _quantity(magnitude: Any, unit: Any, library: str) -> Any:
    if library == "pint":
        return unit._REGISTRY.Quantity(magnitude, unit)  # multiplying fails for temperatures
    if library == "astropy":
        is_whole = getattr(getattr(magnitude, "dtype", None), "kind", "") in ("i", "u") and magnitude.dtype != "int64"
        return sys.modules["astropy.units"].Quantity(
            magnitude, unit, dtype=magnitude.dtype if is_whole else None, subok=True
        )
    if library == "quantities":
        return sys.modules["quantities"].Quantity(magnitude, unit.dimensionality)
    return magnitude * unit


def _parts(value: Any) -> Tuple[Any, Any]:
    package = next(filter(LIBRARIES.__contains__, (class_key(base).partition(".")[0] for base in type(value).__mro__)))
    if package == "openmm":
        return value.value_in_unit(value.unit), value.unit
    if package == "brian2":
        return sys.modules["numpy"].asarray(value), value.dim
    if package == "quantities":
        return value.magnitude, value.dimensionality.string
    return (
        (value.magnitude, value.units)
        if package == "pint"
        else (value.value, value.unit if package == "astropy" else value.units)
    )


def _library_of(value: Any) -> str:
    return class_key(type(value)).partition(".")[0]


def _named(library: str) -> Optional[str]:
    return library if len(_installed()) > 1 else None


@encodes(
    lambda value: ["quantity", "quantity:" + _library_of(value)],
    *("astropy.Quantity+", "pint.Quantity", "quantities.Quantity+", "unyt.unyt_array+"),
)
def _encode_quantity(value: Any, encoder: Encoder) -> Json:
    library, (magnitude, unit) = _library_of(value), _parts(value)
    name, path = type(value).__name__, None
    if library == "astropy" and name != "Quantity":
        path = public_path(type(value))
        if name not in _SIMPLE_SUBCLASSES or (name == "Longitude" and value.wrap_angle.degree != 360):
            raise NotEncodable("a quantity with more than a unit")
    if (library == "astropy" and value.dtype == "int64") or name.startswith("Uncertain"):
        raise NotEncodable("a quantity that cannot be made from a number and a unit")
    if getattr(magnitude, "shape", None) == () and magnitude.dtype.name in ("float64", "int64") and library != "pint":
        magnitude = magnitude.item()
    if library == "quantities":
        _unit(unit, library, ())  # fails for constants, such as pi, that act as units
    else:
        _check_spelling(unit, library)
    spec = tagged("quantity", encoder.encode(magnitude), unit=str(unit), library=_named(library))
    return dict(spec, **{"class": path}) if path else spec


def _check_spelling(unit: Any, library: str) -> None:
    maker = unit._REGISTRY if library == "pint" else sys.modules["astropy.units" if library == "astropy" else library]
    if maker.Unit(str(unit)) != unit:
        raise NotEncodable("a unit that its own text does not give")


@encodes(lambda value: ["unit", "unit:" + _library_of(value)], "astropy.UnitBase+", "pint.Unit", "unyt.Unit")
def _encode_unit(value: Any, encoder: Encoder) -> Json:
    _check_spelling(value, _library_of(value))
    return tagged("unit", str(value), library=_named(_library_of(value)))


@views(*[name + ".Quantity" for name in LIBRARIES], "pint.PlainQuantity", "unyt.unyt_array")
def _view_quantity(value: Any, viewer: Viewer) -> Json:
    magnitude, unit = _parts(value)
    is_array = type(magnitude).__name__ == "ndarray"
    content = {"value": members_shown(magnitude, viewer) if is_array else viewer.view(magnitude), "unit": str(unit)}
    return viewer.box(value, content, shape=list(magnitude.shape) or None if is_array else None)


@views("astropy.UnitBase", "pint.Unit", "unyt.Unit", "openmm.Unit")
def _view_unit(value: Any, viewer: Viewer) -> Json:
    return viewer.box(value, viewer.cut(str(value)))


def _with_unit(speller: Speller, source: str, unit: str, spec: Spec) -> str:
    seen = [spec.get("library"), *(form.partition(":")[2] for form in speller.takes), *speller.script.packages]
    library = next((name for name in seen if name in LIBRARIES), None)
    package = "".join(speller.script.packages[:1])
    return f"{speller.script.helper('quantity')}({source}, {unit!r}, {library!r}, {package!r})"


script_helpers(r'''
def quantity(value, unit, library, package):
    """In the classes of the first of these libraries that is installed."""
    import importlib.util
    import sys

    names = [library] if library else ["astropy", "pint", "unyt", "quantities"]
    names.sort(key=lambda name: name not in sys.modules)
    library = next(name for name in names if importlib.util.find_spec(name))
    module = importlib.import_module("astropy.units" if library == "astropy" else library)
    if library == "pint":
        own = [each for name, each in list(sys.modules.items()) if name.split(".")[0] == package != "pint"]
        registries = [each for other in own for each in vars(other).values() if isinstance(each, module.UnitRegistry)]
        module = registries[0] if registries else module.get_application_registry()
    if value is None:
        return module.Quantity(1.0, unit) if library == "quantities" else module.Unit(unit)
    return value * module.Unit(unit) if library == "unyt" else module.Quantity(value, unit)
''')
