"""Scripts and notebooks on Python 2.7, whole or lifted.

The host reads a translation, and names a statement by its cell and its rank among those that are no imports.
"""

import __future__

import ast
import os
import sys
import types

_SETTING, _IN_MAIN = "_toolrosella_setting", "_toolrosella_in_main"
_ABSENT = object()


class NotHonoured(RuntimeError):
    pass


class _Shell(object):
    def run_line_magic(self, name, line):
        if name != "ls" or set(line) & set(">;|&`$"):  # a plain listing only affects the screen
            self._refuse()

    def __getattr__(self, name):
        self._refuse()

    def _refuse(self):
        raise NotHonoured("Magics and shell lines are not run on Python 2. Write this as Python, and convert again.")


def get_ipython():
    return _Shell()


def display(*values):
    sys.stdout.write("".join("{}\n".format(value) for value in values))


class Document(object):
    def __init__(self, path, cells, name):
        """`cells` are a notebook's numbers and code. A script is read from its file."""
        self.module = sys.modules[name] = types.ModuleType(name)
        self.names, self.path, self.flags, self.trees = vars(self.module), path, 0, {}
        self.names.update(__file__=path, **({"get_ipython": get_ipython, "display": display} if cells else {}))
        with open(path, "U") as file:
            sources = [(number, code.decode("utf-8")) for number, code in cells] or [(0, file.read())]
        for number, code in sources:
            tree = self.trees[number] = compile(code, self._name(number), "exec", self.flags | ast.PyCF_ONLY_AST, True)
            futures = [a.name for node in tree.body if getattr(node, "module", "") == "__future__" for a in node.names]
            for future in futures:
                self.flags |= getattr(__future__, future).compiler_flag

    def _name(self, cell):
        return "{}, cell {}".format(self.path, cell) if cell else self.path

    def execute(self, cell, body):
        code = compile(ast.fix_missing_locations(ast.Module(body)), self._name(cell), "exec", self.flags, True)
        eval(code, self.names)

    def steps(self, cell):
        """As the host flattens them: what stands under the `__main__` guard counts as the top level."""
        for node in self.trees[cell].body:
            is_guard = isinstance(node, ast.If) and "id='__name__'" in ast.dump(node.test)
            for step in node.body if is_guard and "NotEq" not in ast.dump(node.test) else [node]:
                yield step


def _ranked(nodes):
    return [node for node in nodes if not isinstance(node, (ast.Import, ast.ImportFrom))]


def run_whole(path, plan, settings):
    """Its variables, and the closing values of its cells."""
    sys.modules["_toolrosella_server"] = sys.modules["__main__"]  # Python 2 empties a module that nothing holds
    document, frames, shown = Document(path, plan["cells"], "__main__"), [], {}
    sys.argv = [path]
    sys.path.insert(0, os.path.dirname(path))
    document.names[_SETTING] = lambda name, usual: _like(usual, settings[name])
    document.names[_IN_MAIN] = lambda: frames.append(sys._getframe(1))
    steps = {cell: list(document.steps(cell)) for cell in document.trees}
    main = [node for node in steps.get(0, ()) if getattr(node, "name", None) == plan["main"]][-1:]
    for name, cell, rank, variable, text in plan["places"]:
        if name in settings:
            _mark(_ranked(steps[cell] + [step for node in main for step in node.body])[rank], name, variable, text)
    for node in main:
        node.body.insert(bool(ast.get_docstring(node)), ast.Expr(_call(_IN_MAIN)))
    try:
        for cell, tree in sorted(document.trees.items()):
            if cell in plan["shows"] and isinstance(tree.body[-1], ast.Expr):
                tree.body[-1] = ast.Assign([ast.Name("_", ast.Store())], tree.body[-1].value)
            document.execute(cell, tree.body)
            shown.update({"cell_{}".format(cell): document.names.get("_")} if cell in plan["shows"] else {})
    except SystemExit as end:
        if end.code:
            raise
    return dict(document.names, **(frames[-1].f_locals if frames else {})), shown


def _like(usual, value):
    is_alike = (type(usual), type(value)) in ((float, int), (tuple, list))
    return type(usual)(value) if is_alike else value


def _call(function, *args):
    return ast.Call(ast.Name(function, ast.Load()), list(args), [], None, None)


def _mark(step, name, variable, text):
    """Pass a variable's value, or else the text that a call is given first, through the hook."""
    if not variable:
        calls = [node for node in ast.walk(step) if isinstance(node, ast.Call) and node.args]
        places = [(call.args, 0) for call in calls if getattr(call.args[0], "s", None) == text]
    elif isinstance(step.targets[0], ast.Tuple):
        places = [(step.value.elts, [getattr(each, "id", "") for each in step.targets[0].elts].index(variable))]
    else:
        places = [(vars(step), "value")] if step.targets[0].id == variable else []
    if not places:
        raise NotHonoured("{} cannot be set on Python 2. Edit it in the file, and convert again.".format(name))
    for holder, key in places:
        holder[key] = _call(_SETTING, ast.Str(name), holder[key])


class Lifted(object):
    """Only the imports, and the statements that a name needs, are run."""

    def __init__(self, path, name, plan):
        self.document, self._plan = Document(path, plan["cells"], name), plan
        self._values, self._done = {}, set()
        sys.path.append(os.path.dirname(path))

    def load(self, name):
        if name in self._values or name not in self._plan["names"]:
            return
        needs, names = self._plan["names"][name], self.document.names
        state = {each: names[each] for each in self._plan["state"] if each in names}
        stdout, sys.stdout = sys.stdout, open(os.devnull, "w")  # noqa: SIM115
        try:
            for cell in sorted(self.document.trees):
                self._load_from(cell, needs)
        finally:
            sys.stdout = stdout
        names.update(state)
        self._values[name] = {each: names[each] for each in needs["globals"] if each in names and each not in state}

    def _load_from(self, cell, needs):
        steps = list(self.document.steps(cell))
        ranked = _ranked(steps)
        wanted = {ranked[rank]: is_essential for at, rank, is_essential in needs["steps"] if at == cell}
        for step in steps:
            if step not in self._done and (step in wanted or step not in ranked):
                self._attempt(cell, step, wanted.get(step), needs)
                if step not in ranked or isinstance(step, (ast.FunctionDef, ast.ClassDef)):
                    self._done.add(step)

    def _attempt(self, cell, step, is_essential, needs):
        try:
            self.document.execute(cell, [step])
        except Exception as error:
            if is_essential or (isinstance(error, ImportError) and _binds(step) & set(needs["imported"])):
                raise
            for spoilt in _binds(step) & set(needs["globals"]):
                self.document.names.pop(spoilt, None)

    def call(self, name, function, args, kwargs):
        """Keywords that name its globals hold for this call only."""
        names, state = self.document.names, self._plan["state"]
        parameters = self._plan["names"].get(name, {}).get("parameters", ())
        given = {each: kwargs.pop(each) for each in parameters if each in kwargs}
        names.update((each, value) for each, value in self._values.get(name, {}).items() if each not in state)
        earlier = {each: names.get(each, _ABSENT) for each in given if each not in state}
        names.update(given)
        try:
            result = function(*args, **kwargs)
            return iter(list(result)) if given and isinstance(result, types.GeneratorType) else result
        finally:
            for each, value in earlier.items():
                names.pop(each, None)
                names.update({} if value is _ABSENT else {each: value})


def _binds(step):
    aliases = {each.asname or each.name.partition(".")[0] for each in ast.walk(step) if isinstance(each, ast.alias)}
    stores = (each for each in ast.walk(step) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
    return aliases | {each.id for each in stores}
