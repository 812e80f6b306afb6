"""Samplers by short name or as factories, and what each is told."""

import dataclasses
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from optuna import samplers as peers
from optuna.samplers import BaseSampler

import optuna_meta as ours
from optuna_meta.engine import PopulationSampler
from optuna_meta.objectives.checks import check_choice
from optuna_meta.studies.extras import require
from optuna_meta.studies.fingerprint import Fingerprint, fingerprint
from optuna_meta.studies.settings import by_label, parse_settings

type SamplerFactory = Callable[..., BaseSampler]
type SamplerLike = str | SamplerFactory
type Samplers = SamplerLike | Iterable[SamplerLike] | Mapping[str, SamplerLike]

_PAPERS: dict[str, SamplerFactory] = {
    "sdsga": ours.SDSGASampler,
    "tabu_ga": ours.TabuGASampler,
    "eetga": ours.EETGASampler,
    "e3fa": ours.E3FASampler,
    "pso": ours.PSOSampler,
    "bbo": ours.BBOSampler,
    "ga": ours.GASampler,
    "tabu_search": ours.TabuSearchSampler,
    "annealing": ours.AnnealingSampler,
    "tga": ours.TGASampler,
    "fa": ours.FASampler,
}
SAMPLERS: dict[str, SamplerFactory] = {
    "meta": ours.MetaSampler,
    **_PAPERS,
    "tpe": peers.TPESampler,
    "cmaes": peers.CmaEsSampler,
    "gp": peers.GPSampler,
    "nsga2": peers.NSGAIISampler,
    "random": peers.RandomSampler,
    **{f"{name}+screening": partial(kind, screening=True) for name, kind in _PAPERS.items()},
}
_ANY_BUDGET = 1000


@dataclass(frozen=True)
class Contender:
    """A labelled way to make a sampler."""

    label: str
    factory: SamplerFactory

    @property
    def has_schedule(self) -> bool:
        """Whether it takes the budget, and the user has not fixed that."""
        fixed = self.factory.keywords if isinstance(self.factory, partial) else {}
        return "n_trials" in inspect.signature(self.factory).parameters.keys() - fixed.keys()

    def build(self, seed: int, trials: int, stream: tuple[int, ...] = ()) -> BaseSampler:
        """Make the sampler. ``stream`` tells apart the workers and resumptions of one study."""
        sampler = self.factory(seed=seed, **({"n_trials": trials} if self.has_schedule else {}))
        if not isinstance(sampler, BaseSampler):
            raise ValueError(f"The factory {self.label!r} must return an Optuna sampler.")
        if stream and not isinstance(sampler, PopulationSampler):
            # Ours draw by trial number. Any other would go through the same draws again.
            return self.build(int(np.random.default_rng([seed, *stream]).integers(2**31)), trials)
        return sampler

    def describe(self) -> Fingerprint:
        """Its class and settings, less the seed and the budget."""
        first, second = (_settings(self.build(seed, _ANY_BUDGET)) for seed in (0, 1))
        if self.has_schedule:
            second.pop("n_trials", None)
        return {key: value for key, value in first.items() if second.get(key, ...) == value}


def contenders(samplers: Samplers) -> list[Contender]:
    if isinstance(samplers, str):
        samplers = [name.strip() for name in samplers.split(",")]
    elif not isinstance(samplers, Iterable):
        samplers = [samplers]
    pairs = samplers.items() if isinstance(samplers, Mapping) else map(_labelled, samplers)
    return [Contender(label, _factory(each)) for label, each in by_label("sampler", pairs).items()]


def _labelled(sampler: SamplerLike) -> tuple[str, SamplerLike]:
    if isinstance(sampler, str):
        return sampler, sampler
    kind = sampler.func if isinstance(sampler, partial) else sampler
    short_names = (name for name, factory in SAMPLERS.items() if factory is kind)
    return next(short_names, getattr(kind, "__name__", type(kind).__name__)), sampler


def _factory(sampler: SamplerLike) -> SamplerFactory:
    if callable(sampler):
        return sampler
    if not isinstance(sampler, str):
        raise ValueError(
            "Each study needs a new sampler, so pass a name, a class or a function of seed, "
            f"not a {type(sampler).__name__} object."
        )
    name, *pairs = sampler.split(":")
    check_choice("sampler", name, SAMPLERS)
    if name == "gp":
        require("the gp sampler")
    settings = parse_settings(pairs)
    allowed = [each for each in inspect.signature(SAMPLERS[name]).parameters if each != "seed"]
    for setting in settings:
        check_choice(f"setting of {name}", setting, allowed)
    return partial(SAMPLERS[name], **settings)


def _settings(sampler: BaseSampler) -> Fingerprint:
    if not isinstance(sampler, PopulationSampler):
        return fingerprint(sampler)
    values = {f.name: getattr(sampler, f.name) for f in dataclasses.fields(sampler) if f.init}
    words = {name: value for name, value in values.items() if isinstance(value, str)}
    described = (fingerprint({name: value}) for name, value in values.items())
    entries = {key: value for each in described for key, value in each.items()}
    return {"class": type(sampler).__name__} | entries | words
