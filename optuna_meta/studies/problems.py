"""Objectives by name, as factories or as the user's own functions, behind one interface."""

import copy
import importlib
import inspect
import json
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, cast

from optuna.trial import FixedTrial

from optuna_meta import objectives
from optuna_meta.objectives import Objective, make_objective, objective_names
from optuna_meta.objectives.base import Direction, Params
from optuna_meta.objectives.checks import check_choice
from optuna_meta.studies.database import explain
from optuna_meta.studies.fingerprint import Fingerprint, code_fingerprint
from optuna_meta.studies.settings import by_label

type Function = Callable[..., Any]
type ObjectiveLike = str | Function
type Objectives = ObjectiveLike | Iterable[ObjectiveLike] | Mapping[str, ObjectiveLike]

_KINDS: dict[str, Function] = {
    "forest": objectives.RandomForestObjective,
    "cnn": objectives.CNNObjective,
    "function": objectives.FunctionObjective,
}


@dataclass(frozen=True)
class Problem:
    """A labelled way to make an objective for a seed."""

    label: str
    source: Function
    direction: Direction | None = None

    def build(self, seed: int) -> Function:
        """A function of a trial, which shares no trees with any other."""
        if isinstance(self.source, Objective):
            return copy.copy(self.source)
        if self._is_factory:
            return cast("Function", self.source(seed=seed))
        return partial(self.source, seed=seed) if self._needs_seed else self.source

    def describe(self, objective: Function) -> Fingerprint:
        """All that defines a built objective, with its direction and metric."""
        speaker = objective if self._is_factory else self.source
        own = getattr(speaker, "direction", None)
        if own and self.direction not in (None, own):
            raise ValueError(f"The direction of {self.label} is {own}, not {self.direction}.")
        direction = self.direction or own or "minimize"
        check_choice("direction", direction, ("minimize", "maximize"))
        entries = speaker.describe() if hasattr(speaker, "describe") else code_fingerprint(speaker)
        metric = speaker.metric if isinstance(speaker, Objective) else "value"
        return dict(json.loads(json.dumps(entries)), direction=direction, metric=metric)

    def rescore(self, objective: Function, params: Params, training_seed: int) -> Any:
        """Evaluate a setting again under another seed, on the same data where we know how."""
        if isinstance(objective, Objective):
            return objective.score(params, training_seed=training_seed)
        return self.build(training_seed)(FixedTrial(dict(params)))

    @property
    def _required(self) -> list[str]:
        parameters = inspect.signature(self.source).parameters.values()
        loose = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        return [p.name for p in parameters if p.default is p.empty and p.kind not in loose]

    @property
    def _needs_seed(self) -> bool:
        return "seed" in self._required

    @property
    def _is_factory(self) -> bool:
        takes_seed = "seed" in inspect.signature(self.source).parameters
        return takes_seed and self._required in ([], ["seed"])


def problems(
    given: Objectives, options: Mapping[str, Any] | None, direction: Direction | None
) -> list[Problem]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    pairs = given.items() if isinstance(given, Mapping) else ((_label(o), o) for o in given)
    labelled, options = by_label("objective", pairs), options or {}
    made = [
        Problem(label, _source(objective, options), direction)
        for label, objective in labelled.items()
    ]
    known = sorted({name for objective in labelled.values() for name in _options_of(objective)})
    for name in options:
        if name == "target" and name not in known:
            raise ValueError("A target is for your own data, as in forest:data.csv.")
        if not known:
            raise ValueError(f"Options such as {name!r} are for objectives given by name.")
        check_choice("option", name, known)
    return made


def _label(objective: ObjectiveLike) -> str:
    if isinstance(objective, str):
        return objective
    if isinstance(objective, Objective):
        return objective.name
    inner = objective.func if isinstance(objective, partial) else objective
    return getattr(inner, "__name__", type(inner).__name__)


def _options_of(objective: ObjectiveLike) -> set[str]:
    if not isinstance(objective, str) or not (kind := _KINDS.get(objective.partition(":")[0])):
        return set()
    not_options = {"data", "function", "seed", "target" if objective in objective_names() else ""}
    return inspect.signature(kind).parameters.keys() - not_options


def _source(objective: ObjectiveLike, options: Mapping[str, Any]) -> Function:
    if isinstance(objective, str) and objective.partition(":")[0] in _KINDS:
        taken = {name: options[name] for name in options.keys() & _options_of(objective)}
        return partial(make_objective, objective, **taken)
    source = _import(objective) if isinstance(objective, str) else objective
    if not callable(source):
        raise ValueError(f"An objective is a name or a function, not a {type(source).__name__}.")
    return source


def _import(name: str) -> Any:
    module_name, _, attribute = name.partition(":")
    module_name = module_name.removesuffix(".py")
    if not attribute or not all(map(str.isidentifier, module_name.split("."))):
        raise ValueError(f"Unknown objective {name!r}. {_advice(name)}")
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == module_name:
            raise ValueError(f"There is no module {module_name!r}. {_advice(name)}") from None
        raise ImportError(f"Importing {module_name!r} failed: {explain(error)}") from error
    names = [each for each in dir(module) if not each.startswith("__")]
    check_choice(f"function of {module_name}", attribute, names)
    return getattr(module, attribute)


def _advice(name: str) -> str:
    """What a name that is no objective may have meant."""
    modules = [each.name for each in pkgutil.iter_modules([Path.cwd()])]
    choices = [f"{module}:{name.partition(':')[2] or 'FUNCTION'}" for module in modules]
    if (bare := name.removesuffix(".py")) in modules:
        return f"Did you mean '{bare}:FUNCTION'?"
    if Path(name).is_file():
        return f"Did you mean 'forest:{name}'?"
    if near := get_close_matches(name, choices + objective_names(), n=1):
        return f"Did you mean {near[0]!r}?"
    return "Give forest:FILE, MODULE:FUNCTION, or a built-in name such as forest:letter."
