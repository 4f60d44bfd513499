"""The losses of bench/kernels/losses: their inputs, and each in JAX. The parameters come first."""
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .cases import Inputs, uniform


@dataclass(frozen=True)
class Loss:
    title: str
    parameters: tuple[str, ...]
    sizes: tuple[tuple[int, ...], tuple[int, ...]]  # small, and large
    make: Callable[..., Inputs]
    peer: Callable[..., Any]


def weights(*shape: int) -> Any:
    return (uniform(*shape) - 0.5) / np.sqrt(shape[0])


def choices(n: int, k: int) -> Any:
    return np.random.default_rng((n, k)).integers(0, k, n)


def logistic(w: Any, x: Any, y: Any) -> Any:
    z = x @ w
    return (jnp.maximum(z, 0) + jnp.log1p(jnp.exp(-abs(z))) - y * z).mean()


def network(w1: Any, b1: Any, w2: Any, x: Any, y: Any) -> Any:
    scores = jnp.tanh(x @ w1 + b1) @ w2
    return (jax.nn.logsumexp(scores, axis=1) - jnp.take_along_axis(scores, y[:, None], axis=1)[:, 0]).mean()


def factors(users: Any, items: Any, user: Any, item: Any, rating: Any) -> Any:
    return (((users[user] * items[item]).sum(axis=1) - rating) ** 2).mean()


def denoise(u: Any, image: Any) -> Any:
    down, across = u[1:, :-1] - u[:-1, :-1], u[:-1, 1:] - u[:-1, :-1]
    return ((u - image) ** 2).sum() + 0.1 * jnp.sqrt(down ** 2 + across ** 2 + 1e-6).sum()


def rosenbrock(x: Any) -> Any:
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def energy(x: Any) -> Any:
    return (1 / jnp.sqrt(((x[:, None] - x) ** 2).sum(axis=2) + 0.01)).sum()


def learnt_filter(taps: Any, image: Any, target: Any) -> Any:
    n, m = image.shape
    filtered = sum(taps[i, j] * image[i:n - 2 + i, j:m - 2 + j] for i in range(3) for j in range(3))
    return ((filtered - target[:-2, :-2]) ** 2).mean()


def recurrent(w: Any, x: Any) -> Any:
    state, _ = jax.lax.scan(lambda state, row: (jnp.tanh(state @ w + row), None), x[0], x[1:])
    return (state ** 2).mean()


LOSSES = {
    "logistic": Loss("logistic regression", ("w",), ((2000, 32), (200_000, 100)),
                     lambda n, d: {"w": weights(d), "x": uniform(n, d), "y": choices(n, 2) * 1.0}, logistic),
    "network": Loss("two-layer network", ("w1", "b1", "w2"), ((256, 16, 32, 4), (1024, 784, 256, 10)),
                    lambda n, d, h, k: {"w1": weights(d, h), "b1": weights(h), "w2": weights(h, k),
                                        "x": uniform(n, d), "y": choices(n, k)}, network),
    "factors": Loss("matrix factorisation", ("users", "items"), ((5000, 200, 16), (500_000, 20_000, 32)),
                    lambda n, u, k: {"users": uniform(u, k), "items": uniform(u // 2, k), "user": choices(n, u),
                                     "item": choices(n, u // 2), "rating": uniform(n)}, factors),
    "denoise": Loss("denoising", ("u",), ((200, 200), (3000, 3000)),
                    lambda n, m: {"u": uniform(n, m), "image": uniform(n, m) ** 2}, denoise),
    "rosenbrock": Loss("Rosenbrock", ("x",), ((50_000,), (10_000_000,)), lambda n: {"x": uniform(n)}, rosenbrock),
    "energy": Loss("pair energy", ("x",), ((200,), (2000,)), lambda n: {"x": uniform(n, 3)}, energy),
    "filter": Loss("3 by 3 filter", ("taps",), ((200, 200), (3000, 3000)),
                   lambda n, m: {"taps": weights(3, 3), "image": uniform(n, m), "target": uniform(n, m) ** 2},
                   learnt_filter),
    "recurrent": Loss("recurrent network", ("w",), ((50, 16, 32), (100, 128, 256)),
                      lambda steps, n, d: {"w": weights(d, d), "x": uniform(steps, n, d) - 0.5}, recurrent),
}
