"""One call on its way to becoming a sample."""

import os
import time
from contextlib import suppress
from typing import Any, Dict, List, Optional

from ..values import NotEncodable, forms_of
from ..witness import Watch
from .api import Api, Callee
from .history import Event, History
from .inputs import Inputs
from .recipe import Recipe, Step

MOST_SETTINGS = 6


class Sampling:
    def __init__(
        self, about: Dict[str, Any], event: Event, callee: Callee, history: History, api: Api, inputs: Inputs
    ) -> None:
        self._sample: Dict[str, Any] = dict(about, steps=[])
        self._event, self._callee, self._history = event, callee, history
        self._recipe = Recipe(history, api, inputs)
        self._settings = Recipe(history, api, inputs, prefix="setting_")
        self._watch: Optional[Watch] = None
        self.cost = 0.0  # seconds of recording
        self.seconds = 0.0  # of the steps themselves

    def refuse(self, reason: str) -> None:
        self._sample["reason"] = reason

    def begin(self, arguments: Dict[str, Any], function: Any, surroundings: Dict[str, Any]) -> None:
        """The arguments are written down now, since the call may change them."""
        start = time.process_time()
        self._event.arguments = dict(surroundings, **self._event.arguments)
        arguments = dict(surroundings, **arguments)
        self._sample["forms"] = {name: self._forms(name, value) for name, value in arguments.items() if name != "self"}
        try:
            self._recipe.add(self._event)
            self._recipe.add_changes()
        except (NotEncodable, RecursionError) as error:
            self.refuse(str(error))
            return
        self._sample["settings"] = self._setting_steps()
        self._watch = Watch(arguments, function)
        self.cost = time.process_time() - start

    def abandon(self) -> None:
        if self._watch is not None:
            self._watch.stop()

    def finish(self, result: Any) -> Dict[str, Any]:
        if self._watch is None:
            return self._sample
        start = time.process_time()
        expected, effects = self._watch.finish(result)
        self.cost += time.process_time() - start
        steps = self._recipe.steps()
        for name in effects["outputs"]:
            self._sample["forms"][name] = ["path"]
        effects["seconds"] = self.seconds = self._recipe.seconds()
        return dict(self._sample, steps=steps, expected=expected, effects=effects)

    def _forms(self, name: str, value: Any) -> List[str]:
        if self._callee.is_rest(name) and type(value) is list:
            return list(dict.fromkeys(form for item in value[:5] for form in forms_of(item)))
        is_file = type(value) is str and self._event.arguments[name] is not value and os.path.exists(value)
        return ["path"] if is_file else forms_of(value)

    def _setting_steps(self) -> List[Step]:
        for event in self._history.settings[-MOST_SETTINGS:]:
            with suppress(NotEncodable, RecursionError):
                self._settings.add(event)
        return self._settings.steps()
