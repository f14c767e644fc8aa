"""The packages that provide a library, header or program which a log says is missing."""

import re
import sys
from typing import NamedTuple


class SystemPackage(NamedTuple):
    conda: str
    debian: str


_COMPLAINT = re.compile(
    r"(?i)cannot open shared|not loaded|no such file|cannot find|(?:could not|unable to|can't) (?:find|locate|load)"
    r"|not found|unknown compiler|no \w+ compiler"
)
# A word in the name of what is missing -> who provides it.
_PROVIDERS = {
    "blas": SystemPackage("libblas", "libblas-dev"),
    "boost": SystemPackage("libboost-devel", "libboost-dev"),
    "bzlib": SystemPackage("bzip2", "libbz2-dev"),
    "cairo": SystemPackage("cairo", "libcairo2-dev"),
    "cmake": SystemPackage("cmake", "cmake"),
    "eigen": SystemPackage("eigen", "libeigen3-dev"),
    "fftw": SystemPackage("fftw", "libfftw3-dev"),
    "fortran": SystemPackage("fortran-compiler", "gfortran"),
    "gdal": SystemPackage("libgdal", "libgdal-dev"),
    "geos": SystemPackage("geos", "libgeos-dev"),
    "glpk": SystemPackage("glpk", "libglpk-dev"),
    "gmp": SystemPackage("gmp", "libgmp-dev"),
    "gomp": SystemPackage("libgomp", "libgomp1"),
    "graphviz": SystemPackage("graphviz", "graphviz"),
    "gsl": SystemPackage("gsl", "libgsl-dev"),
    "hdf5": SystemPackage("hdf5", "libhdf5-dev"),
    "lapack": SystemPackage("liblapack", "liblapack-dev"),
    "libegl": SystemPackage("libegl", "libegl1"),
    "libgl.": SystemPackage("libgl", "libgl1"),
    "libglib": SystemPackage("libglib", "libglib2.0-0"),
    "libglu": SystemPackage("libglu", "libglu1-mesa"),
    "libgthread": SystemPackage("libglib", "libglib2.0-0"),
    "libxext": SystemPackage("xorg-libxext", "libxext6"),
    "libxrender": SystemPackage("xorg-libxrender", "libxrender1"),
    "lzma": SystemPackage("xz", "liblzma-dev"),
    "mpfr": SystemPackage("mpfr", "libmpfr-dev"),
    "mpi": SystemPackage("mpich", "libmpich-dev"),
    "netcdf": SystemPackage("libnetcdf", "libnetcdf-dev"),
    "proj.": SystemPackage("proj", "libproj-dev"),
    "sndfile": SystemPackage("libsndfile", "libsndfile1"),
    "spatialindex": SystemPackage("libspatialindex", "libspatialindex-dev"),
    "swig": SystemPackage("swig", "swig"),
    "udunits": SystemPackage("udunits2", "libudunits2-dev"),
    "zlib.h": SystemPackage("zlib", "zlib1g-dev"),
    "'gcc'": SystemPackage("c-compiler", "gcc"),
    "'g++'": SystemPackage("cxx-compiler", "g++"),
    "cargo": SystemPackage("rust", "cargo"),
    "rust compiler": SystemPackage("rust", "cargo"),
    "openssl": SystemPackage("openssl", "libssl-dev"),
    "curl": SystemPackage("libcurl", "libcurl4-openssl-dev"),
    "libxml": SystemPackage("libxml2", "libxml2-dev"),
    "pkg-config": SystemPackage("pkg-config", "pkg-config"),
    "libsm.": SystemPackage("xorg-libsm", "libsm6"),
}
# Packages that only Linux has -> their counterparts on macOS, where OpenGL is part of the system.
_ON_MACOS = {
    "gcc": "c-compiler",
    "gxx": "cxx-compiler",
    "binutils": "cctools",
    "libgomp": "llvm-openmp",
    **dict.fromkeys(("libgl", "libegl", "libglu"), ""),
}


def for_this_system(specs: list[str]) -> list[str]:
    """Rules and hints name conda packages as Linux does."""
    renamed = _ON_MACOS if sys.platform == "darwin" else {}
    return [name for spec in specs if (name := renamed.get(spec, spec))]


def missing_from_system(log: str) -> list[SystemPackage]:
    # Folders are left out, since they are named after anything.
    complaints = " ".join(re.sub(r"\S*/", "", line).lower() for line in log.splitlines() if _COMPLAINT.search(line))
    found = (package for word, package in _PROVIDERS.items() if re.search(_start_of(word), complaints))
    return list(dict.fromkeys(found))


def _start_of(word: str) -> str:
    return rf"(?:(?<![a-z])|lib|-l|open|(?<![a-z])[cg]){re.escape(word)}"
