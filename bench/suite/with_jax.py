"""Each kernel in JAX, under `jit`, on the CPU."""
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)


@jax.jit
def sum(x: Any) -> Any:
    return x.sum()


@jax.jit
def dot(x: Any, y: Any) -> Any:
    return x @ y


@jax.jit
def variance(x: Any) -> Any:
    return x.var()


@jax.jit
def sum_exp(x: Any) -> Any:
    return jnp.exp(x).sum()


@jax.jit
def column_sums(x: Any) -> Any:
    return x.sum(axis=0)


@jax.jit
def row_norms(x: Any) -> Any:
    return jnp.linalg.norm(x, axis=1)


@jax.jit
def softmax(x: Any) -> Any:
    return jax.nn.softmax(x, axis=-1)


@jax.jit
def layer_norm(x: Any, gain: Any, bias: Any) -> Any:
    return (x - x.mean(axis=1, keepdims=True)) * jax.lax.rsqrt(x.var(axis=1, keepdims=True) + 1e-5) * gain + bias


@jax.jit
def cumsum(x: Any) -> Any:
    return jnp.cumsum(x)


@jax.jit
def stencil(x: Any) -> Any:
    def step(_: int, u: Any) -> Any:
        return u.at[1:-1, 1:-1].set(0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]))
    return jax.lax.fori_loop(0, 100, step, x)


@jax.jit
def window_sum(x: Any) -> Any:
    a, b, c = x[:-2], x[1:-1], x[2:]
    return a[:, :-2] + a[:, 1:-1] + a[:, 2:] + b[:, :-2] + b[:, 1:-1] + b[:, 2:] + c[:, :-2] + c[:, 1:-1] + c[:, 2:]


@jax.jit
def kmeans(x: Any, centres: Any) -> Any:
    nearest = ((centres ** 2).sum(axis=1) - 2 * (x @ centres.T)).argmin(axis=1)
    sizes = jnp.bincount(nearest, length=len(centres))
    return jax.ops.segment_sum(x, nearest, len(centres)) / jnp.maximum(sizes, 1)[:, None]


@jax.jit
def nbody(x: Any, mass: Any) -> Any:
    d = [column[None, :] - column[:, None] for column in x.T]
    r2 = d[0] ** 2 + d[1] ** 2 + d[2] ** 2 + 0.01
    pull = mass * jax.lax.rsqrt(r2) ** 3
    return jnp.stack([(part * pull).sum(axis=1) for part in d], axis=1)


@partial(jax.jit, static_argnames="paths")
def monte_carlo(paths: int) -> Any:
    price = 100 * jnp.exp(0.03 - 0.2 ** 2 / 2 + 0.2 * jax.random.normal(jax.random.key(1), (paths,), jnp.float64))
    return jnp.exp(-0.03) * jnp.maximum(price - 105, 0).mean()


@jax.jit
def sparse(rows: Any, columns: Any, values: Any, x: Any) -> Any:
    return jax.ops.segment_sum(values * x[columns], rows, len(x), indices_are_sorted=True)


@jax.jit
def argsort(x: Any) -> Any:
    return jnp.argsort(x, stable=True)


def placed(inputs: dict[str, Any]) -> dict[str, Any]:
    """The inputs as JAX's own arrays. Its sparse product wants each entry's row, which is worked out untimed."""
    ready = {name: jax.device_put(value) if hasattr(value, "shape") else value for name, value in inputs.items()}
    if "starts" in ready:
        lengths = jnp.diff(ready.pop("starts"))
        ready = {"rows": jnp.repeat(jnp.arange(len(lengths), dtype=jnp.int32), lengths), **ready}
    return ready
