"""What a gradient costs beside its value, and a step of gradient descent beside JAX's. All of ours is replay."""
import statistics
from typing import Any

import floatyboat
import jax

from . import ours, with_jax
from .cases import Inputs, in_type
from .contest import Settings, expect_same, figure, heading, microseconds, row
from .losses import LOSSES, Loss
from .timing import Call

RATE = 0.5


def programs(name: str, type_name: str, workers: int) -> dict[str, floatyboat.Program]:
    parameters = LOSSES[name].parameters
    point, slopes = ", ".join(parameters), ", ".join(f"d_{each}" for each in parameters)
    pattern = f"({slopes})" if len(parameters) > 1 else slopes
    steps = "".join(f"next_{each} := {each} - {RATE} * d_{each}\noutput next_{each}\n" for each in parameters)
    endings = {"value": f"value := loss(({point}))\noutput value",
               "both": f"(value, slopes) := value_and_grad(loss, ({point}))\n"
                       f"{pattern} := slopes\noutput value, {slopes}",
               "step": f"{pattern} := grad(loss, ({point}))\n{steps}"}
    text = (ours.KERNELS / f"losses/{name}.fb").read_text().replace("f64", type_name)
    return {kind: floatyboat.compile(f"{text}{ending}\n", require="replay", workers=workers)
            for kind, ending in endings.items()}


def jax_step(loss: Loss, inputs: Inputs) -> tuple[Call, Any]:
    """The step, and the gradient."""
    arrays = list(with_jax.placed(inputs).values())
    gradient = jax.grad(loss.peer, range(len(loss.parameters)))
    step = jax.jit(lambda *given: [x - RATE * slope for x, slope in zip(given, gradient(*given))])
    step(*arrays)  # compiles it
    return lambda: jax.block_until_ready(step(*arrays)), jax.jit(gradient)(*arrays)


def compare(settings: Settings) -> None:
    heading("Gradients, µs", "Loss", "Size", "Type", "Value", "`value_and_grad`", "Ratio", "Step", "JAX", "JAX / ours")
    costs, gains = [], []
    for name, loss in LOSSES.items():
        for place in settings.places if name in settings.kernels else []:
            size = loss.sizes[place == "memory"]
            for type_name in settings.types:
                inputs = in_type(loss.make(*size), type_name)
                compiled = programs(name, type_name, settings.workers)
                peer, wanted = jax_step(loss, inputs)
                got = compiled["both"](**inputs)
                for parameter, slope in zip(loss.parameters, wanted):
                    expect_same(f"the gradient of {name}", got[f"d_{parameter}"], slope,
                                1e-9 if type_name == "f64" else 1e-2)
                calls = {kind: ours.entry(program, inputs) for kind, program in compiled.items()}
                value, both, step, theirs = settings.timer.race(calls | {"JAX": peer}).values()
                costs.append(both / value)
                gains.append(theirs / step)
                row(loss.title, "×".join(f"{length:,}" for length in size), type_name, microseconds(value),
                    microseconds(both), figure(costs[-1]), microseconds(step), microseconds(theirs), figure(gains[-1]))
    if costs:
        print(f"\nGeometric means: `value_and_grad` / value {figure(statistics.geometric_mean(costs))}, "
              f"JAX / ours {figure(statistics.geometric_mean(gains))}")
