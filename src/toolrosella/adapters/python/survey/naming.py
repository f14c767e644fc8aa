"""Which of the paths to a thing are public, and which one its authors use."""

import re

from toolrosella.adapters.python.survey.findings import FoundCallable, Inventory, Path
from toolrosella.toolkit.findings import CodeReport

# An inherited method stays with the class that defines it unless an heir is this many times as prominent.
_HEIR_ADVANTAGE = 3
_LARGE_FAMILY = 20
_MOST_HEIRS = 40
_ONLY_A_BASE = re.compile(r"^(Base|Abstract)[A-Z]|\w(Base|Mixin)$")


class PublicPaths:
    def __init__(self, findings: Inventory, report: CodeReport) -> None:
        self._findings, self._prominence = findings, report.prominence
        self._use: dict[str, int] = report.uses
        self._packages = {module.name for module in report.modules if module.role == "package"} | set(report.packages)
        self._modules = {module.name for module in report.modules}
        self._loose = report.is_loose
        found = ((thing, findings.paths.get(identity, [])) for identity, thing in findings.things.items())
        self.paths = {thing.identity: self._public(thing, paths) for thing, paths in found if paths}
        self._heirs: dict[str, list[FoundCallable]] = {}
        for thing in sorted((findings.things[identity] for identity in self.paths), key=self.weight, reverse=True):
            for base in thing.bases:
                self._heirs.setdefault(base, []).append(thing)
        self._by_name = self._classes_by_name()

    def weight(self, thing: FoundCallable) -> float:
        paths = self.paths[thing.identity]
        used = sum(self._prominence.get(path, 0) + self._use.get(path, 0) / 100 for path in paths)
        return used + self._prominence.get(paths[0].rpartition(".")[2], 0) / 2

    def owners(self, definer: str, method: str) -> list[FoundCallable]:
        """The public class to offer a method under, and after it the class that defines it, if that is another."""
        heirs = self._heirs.get(definer, [])
        itself = [thing for thing in heirs if thing.bases[0] == definer][:1]
        users = [thing for thing in self._inheriting(definer, method) if thing.bases[0] != definer]
        if users and not (itself and self._stands_for(itself[0], users)):
            return [self._head_of_family(users, definer), *itself]
        return itself or heirs[:1]

    def other_heirs(self, definer: str, method: str, owner: str) -> list[str]:
        """If `owner` is only one of the classes that inherit a method, the names of the others."""
        paths = {thing.bases[0]: self.paths[thing.identity][0] for thing in self._inheriting(definer, method)}
        if paths.pop(definer, "") == owner:
            return []
        return list(dict.fromkeys(path.rpartition(".")[2] for path in paths.values() if path != owner))

    def _head_of_family(self, users: list[FoundCallable], definer: str) -> FoundCallable:
        """The best known; but in a large family, the class that users know them all by, as `Expr` is for `sin`."""
        between = set(users[0].bases[1:]) - {definer} if len(users) >= _LARGE_FAMILY else set()
        heads = [thing for thing in self._heirs[definer] if thing.bases[0] in between] if between else []
        for head in sorted(heads, key=lambda thing: len(thing.bases)):
            heirs = [thing for thing in users if head.bases[0] in thing.bases[1:]]
            if 2 * len(heirs) > len(users) and self._stands_for(head, heirs):
                return head
        return users[0]

    def _inheriting(self, definer: str, method: str) -> list[FoundCallable]:
        heirs = self._heirs.get(definer, [])[:_MOST_HEIRS]
        return [thing for thing in heirs if not thing.abstract and self._inherits(thing, definer, method)]

    def _stands_for(self, base: FoundCallable, heirs: list[FoundCallable]) -> bool:
        """Whether users know a method by the class that defines it, and not by its best-known heir."""
        path, weight = self.paths[base.identity][0], self.weight(heirs[0])
        if base.abstract or (_ONLY_A_BASE.search(path.rpartition(".")[2]) and weight >= self.weight(base)):
            return False
        is_exported_alike = path.count(".") <= self.paths[heirs[0].identity][0].count(".")
        is_one_of_many = 2 * weight < sum(map(self.weight, heirs))
        return weight <= _HEIR_ADVANTAGE * self.weight(base) or (is_exported_alike and is_one_of_many)

    def class_form(self, written: str) -> str:
        """The form for a class named in an annotation or docstring, if it is one of the library's."""
        top, name = written.partition(".")[0], written.rpartition(".")[2]
        if "." in written and top in ("numpy", "np", "pandas", "pd", "pathlib", "datetime", "collections", "typing"):
            return self._by_name.get(written, "")
        return self._by_name.get(written) or self._by_name.get(name, "")

    def _inherits(self, cls: FoundCallable, definer: str, method: str) -> bool:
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

    def _public(self, thing: FoundCallable, paths: list[Path]) -> list[str]:
        """Best first. A module that merely imports a name for its own use gives no public path to it."""
        offered = [each.path for each in paths if self._is_offered(thing, each)] or [paths[0].path]
        listed = {each.path for each in paths if each.export == "listed"}
        name = thing.identity.rpartition(".")[2]

        def order(path: str) -> tuple[bool, float, bool, bool, int, bool, str]:
            module, _, last = path.rpartition(".")
            used = self._use.get(path, 0) + 10 * self._prominence.get(path, 0)
            is_home = f"{thing.module}.".startswith(module + ".")
            is_detour = not is_home and module not in self._modules  # through a module that another one imports
            return is_detour, -used, last != name, not is_home, path.count("."), path not in listed, path

        return sorted(set(offered), key=order)

    def _is_offered(self, thing: FoundCallable, found: Path) -> bool:
        module = found.path.rpartition(".")[0]
        if found.export in ("listed", "used") or module == thing.module or found.path == thing.identity:
            return True
        is_home = f"{thing.module}.".startswith(module + ".")
        return is_home or (
            found.export == "" and (module in self._packages or module.endswith(".api")) and not self._loose
        )
