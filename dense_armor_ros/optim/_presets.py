"""The optimizers that an arm can use, by name, with the settings that suit its features."""

from __future__ import annotations

from dense_armor_ros import optim
from dense_armor_ros._common.declare import unknown
from dense_armor_ros.errors import SettingError

RLS = optim.RecursiveLeastSquares(forgetting=0.9995, prior=1.0, noise=0.7, min_noise=0.7)
OPTIMIZERS: dict[str, optim.Optimizer] = {
    "sgd": optim.SGD(lr=0.009),
    "adagrad": optim.AdaGrad(lr=5.0, eps=400.0),
    "adam": optim.Adam(lr=0.4, beta1=0.5, beta2=0.999, eps=30.0),
    "ftrl": optim.FTRLProximal(alpha=1.0, beta=0.5, l1=0.1, l2=90.0),
    "ons": optim.OnlineNewtonStep(gamma=0.002, eps=30000.0, discount=0.999),
    "rls": RLS,
}


def known_name(name: str) -> str:
    """Return the key of `OPTIMIZERS` for a name or a class name, typed in any case."""
    typed = name.strip().lower()
    for key, optimizer in OPTIMIZERS.items():
        if typed in (key, type(optimizer).__name__.lower()):
            return key
    raise unknown("optimizer", name, OPTIMIZERS)


def name_of(kind: type[optim.Optimizer]) -> str:
    """Return the key under which a class is registered, or else its full name."""
    keys = (key for key, known in OPTIMIZERS.items() if type(known) is kind)
    return next(keys, f"{kind.__module__}.{kind.__qualname__}")


def choose(optimizer: str | optim.Optimizer) -> optim.Optimizer:
    """Return the optimizer of that name, or check one that was passed as an object."""
    if isinstance(optimizer, str):
        return OPTIMIZERS[known_name(optimizer)]
    if not isinstance(optimizer, (optim.GradientOptimizer, optim.RecursiveLeastSquares)):
        raise SettingError(f"optimizer must be a name or an optimizer, not {optimizer!r}")
    return optimizer
