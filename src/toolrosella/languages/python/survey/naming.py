"""Which of the paths to a thing are public, and which one its authors use."""

from toolrosella.languages.python.survey.findings import Findings, Path, Thing
from toolrosella.toolkit.findings import CodeReport

# An inherited method stays with the class that defines it unless an heir is this many times as prominent.
_HEIR_ADVANTAGE = 3


class Names:
    def __init__(self, findings: Findings, report: CodeReport) -> None:
        self._findings, self._prominence = findings, report.prominence
        self._use: dict[str, int] = report.details.get("paths", {})
        self._packages = {module.name for module in report.modules if module.role == "package"} | set(report.packages)
        self._loose = bool(report.details.get("loose"))
        found = ((thing, findings.paths.get(identity, [])) for identity, thing in findings.things.items())
        self.paths = {thing.identity: self._public(thing, paths) for thing, paths in found if paths}
        self._heirs: dict[str, list[Thing]] = {}
        for thing in sorted((findings.things[identity] for identity in self.paths), key=self.weight, reverse=True):
            for base in thing.bases:
                self._heirs.setdefault(base, []).append(thing)
        self._by_name = self._classes_by_name()

    def weight(self, thing: Thing) -> float:
        paths = self.paths[thing.identity]
        used = sum(self._prominence.get(path, 0) + self._use.get(path, 0) / 100 for path in paths)
        return used + self._prominence.get(paths[0].rpartition(".")[2], 0) / 2

    def owners(self, definer: str, method: str) -> list[Thing]:
        """The public class to offer a method under, and after it the class that defines it, if that is another."""
        heirs = self._heirs.get(definer, [])
        itself = [thing for thing in heirs if thing.bases[0] == definer][:1]
        inheriting = (thing for thing in heirs if self._inherits(thing, definer, method))
        best = next((thing for thing in inheriting if not thing.abstract), None)
        if best is None or (
            itself and not itself[0].abstract and self.weight(best) <= _HEIR_ADVANTAGE * self.weight(itself[0])
        ):
            return itself or heirs[:1]
        return [best, *itself]

    def class_form(self, written: str) -> str:
        """The form for a class named in an annotation or docstring, if it is one of the library's."""
        top, name = written.partition(".")[0], written.rpartition(".")[2]
        if "." in written and top in ("numpy", "np", "pandas", "pd", "pathlib", "datetime", "collections", "typing"):
            return self._by_name.get(written, "")
        return self._by_name.get(written) or self._by_name.get(name, "")

    def _inherits(self, cls: Thing, definer: str, method: str) -> bool:
        nearer = (self._findings.classes.get(base) for base in cls.bases[: cls.bases.index(definer)])
        return not any(base and method in base.defines for base in nearer)

    def _classes_by_name(self) -> dict[str, str]:
        forms: dict[str, str] = {}
        things = (self._findings.things[identity] for identity in self.paths)
        for thing in sorted((thing for thing in things if thing.kind == "constructor"), key=self.weight):
            paths = self.paths[thing.identity]
            form = f"{'class' if thing.choices is None else 'enum'}:{paths[0]}"
            forms |= dict.fromkeys([thing.identity, *paths, paths[0].rpartition(".")[2]], form)
        return forms

    def _public(self, thing: Thing, paths: list[Path]) -> list[str]:
        """Best first. A module that merely imports a name for its own use gives no public path to it."""
        offered = [each.path for each in paths if self._is_offered(thing, each)] or [paths[0].path]
        listed = {each.path for each in paths if each.export == "listed"}
        name = thing.identity.rpartition(".")[2]

        def order(path: str) -> tuple[float, bool, bool, int, bool, str]:
            module, _, last = path.rpartition(".")
            used = self._use.get(path, 0) + 10 * self._prominence.get(path, 0)
            is_home = f"{thing.module}.".startswith(module + ".")
            return -used, last != name, not is_home, path.count("."), path not in listed, path

        return sorted(set(offered), key=order)

    def _is_offered(self, thing: Thing, found: Path) -> bool:
        module = found.path.rpartition(".")[0]
        if found.export in ("listed", "used") or module == thing.module or found.path == thing.identity:
            return True
        is_home = f"{thing.module}.".startswith(module + ".")
        return is_home or (
            found.export == "" and (module in self._packages or module.endswith(".api")) and not self._loose
        )
