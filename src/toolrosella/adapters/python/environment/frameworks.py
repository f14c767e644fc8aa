"""CPU builds of the frameworks whose usual wheels bring gigabytes of CUDA, for a machine that has no GPU."""

import platform
import sys
from dataclasses import dataclass, field
from pathlib import Path

from packaging.specifiers import SpecifierSet

from toolrosella.adapters.python.environment import names
from toolrosella.adapters.python.environment.job import BuildJob
from toolrosella.adapters.python.environment.resolution import Resolution
from toolrosella.adapters.python.environment.wanted import Wanted

_TORCH_FAMILY = ("torch", "torchvision", "torchaudio")


@dataclass
class Swaps:
    wishes: list[Wanted] = field(default_factory=list)
    overrides: dict[str, str] = field(default_factory=dict)
    excluded: set[str] = field(default_factory=set)
    conda: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def has_gpu(root: Path = Path("/")) -> bool:
    """WSL has /dev/dxg for any graphics card, and CUDA's driver only for NVIDIA's."""
    return any(root.glob("dev/nvidia[0-9]*")) or any(root.glob("usr/lib/wsl/lib/libcuda.so*"))


def cpu_swaps(job: BuildJob, minor: int, resolution: Resolution) -> Swaps | None:
    """What to change in a resolution, if anything."""
    if has_gpu() or sys.platform != "linux":
        return None
    swaps = Swaps()
    versions = {pin.name: pin.version for pin in resolution.pins}
    cuda = {name for name in versions if name.startswith(("nvidia-", "cuda-")) and name != "nvidia-ml-py"}
    if cuda and "torch" in versions:
        _torch(job, minor, resolution, swaps)
    else:
        swaps.excluded |= cuda
    for name in versions.keys() & {"tensorflow", "tensorflow-gpu"}:
        if _has_cpu_tensorflow(job, minor, versions[name]):
            swaps.wishes.append(Wanted("tensorflow-cpu", f"=={versions[name]}", required=True))
            swaps.excluded.add(name)
            swaps.notes.append(f"There is no GPU here, so tensorflow-cpu stands in for {name}.")
    return swaps if swaps != Swaps() else None


def _has_cpu_tensorflow(job: BuildJob, minor: int, version: str) -> bool:
    found = job.catalog.releases("tensorflow-cpu") if platform.machine() == "x86_64" else []
    return any(str(release.version) == version and release.fits(minor) for release in found)


def _torch(job: BuildJob, minor: int, resolution: Resolution, swaps: Swaps) -> None:
    """A `+cpu` wheel, if the user's index has one. PyPI has none, so otherwise conda-forge's build."""
    family = [pin.name for pin in resolution.pins if pin.name in _TORCH_FAMILY]
    limits = {name: ",".join(wish.specifier for wish in resolution.wishes if wish.name == name) for name in family}
    versions = {name: _cpu_version(job, minor, name, limits[name]) for name in family}
    if all(versions.values()):
        swaps.overrides |= {name: f"=={version}" for name, version in versions.items()}
        swaps.notes.append(f"There is no GPU here, so torch is the CPU build {versions['torch']}.")
        return
    swaps.conda = [f"pytorch {str(SpecifierSet(limits['torch'])) or '*'} cpu*"]
    swaps.conda += [names.to_conda(name) for name in family if name != "torch"]


def _cpu_version(job: BuildJob, minor: int, name: str, specifier: str) -> str:
    found = (release for release in job.catalog.releases(name) if release.version.local == "cpu")
    fitting = (release for release in found if release.fits(minor) and release.version in SpecifierSet(specifier))
    return next((str(release.version) for release in fitting), "")
