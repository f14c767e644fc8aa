"""Where a program runs, and how what it wrote gets to the work folder."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from typing import Any, Callable, Dict, FrozenSet, List, NamedTuple, Optional, Set

from ...protocol.command_line import Order, expand, needs_copy
from ...protocol.failure import Failure
from . import running, verdict, writable
from .names import CODE, hide_authors, names_in
from .source_copy import SourceCopy
from .witness import Witnesses

Json = Dict[str, Any]

REPORT = "TOOLROSELLA_REPORT"  # a file in which a launcher may note shell lines and evaluated code


class ProgramRun(NamedTuple):
    order: Order
    end: running.Exit
    stdout: str  # a file, there until `tidy`
    files: List[str]  # absolute
    report: Json


class Workspace:
    """Runs programs one after another, for one work folder."""

    def __init__(
        self, toolkit: str, work: str, watch_env: Dict[str, str], is_replay: bool = False, lasts: bool = False
    ) -> None:
        """With `lasts`, its HOME outlives it."""
        self.toolkit, self.work, self.is_replay, self._lasts = toolkit, work, is_replay, lasts
        self.scratch = os.path.realpath(tempfile.mkdtemp(prefix="run-"))
        self._source = os.path.join(toolkit, "source")
        self._watch_env = {name: expand(value, toolkit, self._source) for name, value in watch_env.items()}
        self._writable: Optional[SourceCopy] = None
        self._is_used = False  # the copy, since it was restored
        # Output can be larger than memory, where the temporary folder may lie.
        self._stdout = os.path.join(work, writable.PRIVATE + os.urandom(6).hex())
        self._placed: List[str] = []
        self._made: Set[str] = set()

    @property
    def _copy(self) -> str:
        return self._writable.root if self._writable else os.path.join(self.scratch, "source")

    def run(
        self,
        binding: Json,
        order: Order,
        watched: bool = False,
        seconds: Optional[float] = None,
        on_error_output: Optional[Callable[[bytes], None]] = None,
    ) -> ProgramRun:
        """Raises Failure unless the program did its work."""
        cwd = self._prepare(binding, order)
        roots = [self.work] if cwd == self.work else []
        if needs_copy(binding):
            roots.append(self._copy)
        before = self._stamps(roots, order)
        report = os.path.join(self.scratch, "report")
        writable.clear(report)
        words = [expand(word, self.toolkit, self._copy) for word in binding["command"]] + order.words
        env = dict(self._watch_env, **{REPORT: report}) if watched else {}
        end = running.run(words, cwd, self._stdin(order), self._stdout, seconds, env, on_error_output, order.may_wait)
        written = writable.changed(before, self._stamps(roots, order))
        files = {self._collect(path, [cwd] + roots) for path in written}
        names = {
            os.path.relpath(path, self.work) if writable.is_inside(path, self.work) else path: path for path in files
        }
        verdict.check(title_of(binding), end, self._stdout, names, order.promised)
        if not self.is_replay:  # a receipt is judged by its witness
            verdict.check_output(title_of(binding), end, self._stdout, sorted(files))
        if order.sink:
            files.add(self._sink(self._stdout, order.sink))
        self._made |= files
        return ProgramRun(order, end, self._stdout, sorted(files), _read_report(report))

    def witness(self, run: ProgramRun) -> Json:
        names = [word.partition("=")[2] or word for word in run.order.words] + [run.order.source]
        paths = [name for name in names if name and os.path.exists(os.path.join(self.work, name))]
        inputs = [path for path in (os.path.join(self.work, name) for name in paths) if path not in run.files]
        given = any((run.order.words, run.order.text, run.order.source, run.order.placed))
        void = verdict.why_void(run.stdout, run.files, inputs, given)
        return Witnesses([self.work, self._copy, self._source], paths).of(run.stdout, run.files, void)

    def tidy(self) -> None:
        """Take what the last run needed out of the work folder."""
        for path in [self._stdout] + list(filter(os.path.islink, self._placed)):
            with suppress(OSError):
                os.unlink(path)
        self._placed = []
        if self._lasts:
            with suppress(OSError):  # the next run tries again, and says so
                self._restore()

    def close(self) -> None:
        self.tidy()
        if self._writable:
            self._writable.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _restore(self) -> None:
        if self._writable and self._is_used:
            self._writable.restore()
            self._is_used = False

    def _stamps(self, roots: List[str], order: Order) -> writable.Stamps:
        found = writable.stamps(*(root for root in roots if root != self._copy), *_outside(order))
        return {**found, **self._writable.changes()} if self._writable and self._copy in roots else found

    def _is_private(self, path: str) -> bool:
        return writable.is_inside(path, self.scratch) or writable.is_inside(path, self._copy)

    def _prepare(self, binding: Json, order: Order) -> str:
        """The folder to run in, ready."""
        cwd = self.work
        if needs_copy(binding):
            tree = os.path.join(self.toolkit, binding.get("tree", "source"))
            self._restore()
            if self._writable and self._writable.source != tree:
                self._writable.close()
                self._writable = None
            self._writable = self._writable or SourceCopy(tree, self._lasts)
            self._writable.use()
            self._is_used = True
        if binding.get("folder") is not None:
            cwd = os.path.normpath(os.path.join(self._copy, binding["folder"]))
            hide_authors(self._copy, cwd, self.work, order.named or (), names_in(order.promised.values()))
            self._mirror(cwd, order.named)
        for output in (output for outputs in order.promised.values() for output in outputs):
            with suppress(OSError):
                self._make_way(output, cwd)
        for name, file in order.placed.items():
            self._place(self._existing(file), os.path.join(cwd, name))
        return cwd

    def _make_way(self, output: str, cwd: str) -> None:
        place, own = os.path.join(cwd, output), os.path.join(self.work, output)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        is_plain_file = os.path.splitext(output)[1] and ".." not in output and not os.path.lexists(place)
        if place != own and is_plain_file:
            os.makedirs(os.path.dirname(own), exist_ok=True)
            os.symlink(own, place)  # so that a large output goes straight to disk

    def _place(self, file: str, place: str) -> None:
        if os.path.realpath(file) == os.path.realpath(place):
            return
        if writable.is_inside(place, self.work):
            if os.path.lexists(place) and not os.path.islink(place):
                raise Failure("FileExistsError", f"The work folder already has a {os.path.basename(place)}.")
            self._placed.append(place)
        writable.link(file, self._ours(place))

    def _ours(self, path: str) -> str:
        """A user's folder may appear as a link, and nothing in it is ours to replace."""
        real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        is_folder = os.path.isdir(real) and not os.path.islink(real)
        if is_folder or not (writable.is_inside(real, self.work) or self._is_private(real)):
            raise Failure(
                "FileExistsError", f"{os.path.basename(path)} would replace a folder, or lie in one of yours."
            )
        return real

    def _mirror(self, cwd: str, named: Optional[FrozenSet[str]]) -> None:
        """Show the work folder's files in the copy. Of the authors' own, what a user named is hidden by now.

        The others give way to a program's results, but not to a user's file that an earlier call named.
        """
        for path in writable.walk(self.work):
            place = cwd + path[len(self.work) :]
            stays = path.endswith(CODE) or writable.is_inside(os.path.realpath(path), self._source)
            is_meant = named is None or path in self._made or path[len(self.work) + 1 :] in named
            if not os.path.exists(place) or (is_meant and not stays):
                with suppress(OSError):
                    writable.link(path, place)

    def _collect(self, path: str, roots: List[str]) -> str:
        """Where a written file is from now on."""
        if writable.is_inside(path, self.work) or not self._is_private(path):
            return path
        if os.path.islink(path) and not self._is_private(os.path.realpath(path)):
            return os.path.realpath(path)
        root = next(root for root in roots if writable.is_inside(path, root))
        place = self._ours(self.work + path[len(root) :])
        writable.clear(place)
        shutil.copyfile(path, place)
        return place

    def _stdin(self, order: Order) -> str:
        if order.text is None:
            return self._existing(order.source) if order.source else os.devnull
        path = os.path.join(self.scratch, "stdin")
        with open(path, "w", encoding="utf-8", errors="replace") as file:
            # Programs that read by the line drop a last line that is not ended.
            file.write(order.text if order.text.endswith("\n") or not order.text else order.text + "\n")
        return path

    def _sink(self, stdout: str, name: str) -> str:
        """Only once the program has succeeded, so a failure replaces nothing, and the file may also be an input."""
        path = os.path.normpath(os.path.join(self.work, name))
        if os.path.exists(path) and not os.path.isfile(path):
            raise Failure("InvalidArguments", f"{name} is a folder or a device. Name a file for the standard output.")
        writable.clear(path)
        shutil.move(stdout, path)
        open(stdout, "wb").close()
        return path

    def _existing(self, name: str) -> str:
        path = os.path.join(self.work, name)
        if not os.path.isfile(path):
            raise Failure("FileNotFoundError", f"There is no file {name[:300]}.")
        return path


def title_of(binding: Json) -> str:
    return " ".join([binding["name"]] + binding.get("words", []))


def _outside(order: Order) -> List[str]:
    """What absolute names among the words could stand for: a file, a folder of outputs, or a prefix."""
    promised = {output for outputs in order.promised.values() for output in outputs}
    found = []
    for word in promised.union(order.words):
        if word.startswith("/") and not word.startswith("/dev/") and (word in promised or not os.path.isdir(word)):
            folder, name = os.path.split(word.rstrip("/"))
            stem = os.path.splitext(name)[0]
            found += [os.path.join(folder, entry) for entry in _listed(folder) if entry.startswith(stem)]
    return [path for path in found if not os.path.isdir(path) or path in {output.rstrip("/") for output in promised}]


def _listed(folder: str) -> List[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _read_report(path: str) -> Json:
    """Records of a kind, a colon and a text, each ended by a zero byte."""
    report: Json = {}
    with suppress(OSError):
        for record in running.head(path, 1 << 20).decode("utf-8", "replace").split("\0")[:-1]:
            kind, _, text = record.partition(":")
            report.setdefault(kind, []).append(text)
    return report


def as_line(message: Json) -> bytes:
    return json.dumps(message).encode("ascii") + b"\n"
