"""`compile` and `load`, and the callable that they return."""
import operator
import os
import warnings
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NoReturn, get_args

from .arguments import bind
from .compiler import TEXT_NAME, Recipe, build
from .description import Input, Output
from .errors import CompileWarning, FallbackWarning, parse_diagnostics, shown, suggestion, usage
from .library import Library
from .reference import Reference
from .result import Result

_Backend = Literal["cpu", "cuda", "vulkan", "c", "ref", "auto"]
_Class = Literal["replay", "exact"]

_OPTIONS = ("require", "backend", "device", "workers", "grain", "cpu", "lanes")
_NOT_HERE = {
    "format": "a call returns arrays, and prints nothing",
    "out": "a call returns arrays, which numpy.save can write",
    "report": "a named back end never falls back to another; `floatyboat run --report` has the rest",
    "target": "the program runs in this process",
}

# A pool sends a program again with every task, so one that this process has is not built again.
_built: dict[tuple[Recipe, str], Library | Reference] = {}


class Program:
    """A compiled program, from `compile` or `load`. It can be called from several threads at once, and pickled."""

    def __init__(self, recipe: Recipe, runner: Library | Reference) -> None:
        self._recipe, self._runner = recipe, runner
        self._inputs = {each.name: each for each in runner.description.inputs}
        self._names = frozenset(self._inputs)

    @property
    def inputs(self) -> Mapping[str, Input]:
        """The inputs by name, in the order written."""
        return MappingProxyType(self._inputs)

    @property
    def outputs(self) -> Mapping[str, Output]:
        """The outputs by name, in the order written."""
        return MappingProxyType({each.name: each for each in self._runner.description.outputs})

    @property
    def backend(self) -> str:
        """The back end that runs it, which is never "auto"."""
        return self._recipe.backend if self._recipe.backend in ("c", "ref") else self._runner.description.backend

    def __call__(self, /, *tables: Any, **inputs: Any) -> Result:
        """Runs the program. A keyword binds the input of its name, and a table's columns bind the others."""
        if tables or not self._names.issuperset(inputs):
            inputs = bind(self._inputs, tables, inputs)
        return self._runner.call(inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._recipe, self._runner.description.digest)

    def __repr__(self) -> str:
        name = self._recipe.path if self._recipe.text is None else TEXT_NAME
        return f"<floatyboat.Program {name}: ({', '.join(self.inputs)}) -> ({', '.join(self.outputs)})>"


def _build(recipe: Recipe) -> tuple[Library | Reference, str]:
    library, description, said = build(recipe)
    runner: Library | Reference
    runner = Reference(description, recipe) if recipe.backend == "ref" else Library(library, description, recipe)
    _built[recipe, description.digest] = runner
    return runner, said


def _restore(recipe: Recipe, digest: str) -> Program:
    runner = _built.get((recipe, digest)) or _build(recipe)[0]
    if runner.description.digest != digest:
        raise usage(f"{recipe.path} or one of its imports has changed since the program was compiled",
                    "help: compile it again")
    return Program(recipe, runner)


def _count(name: str, value: Any, most: int) -> int | None:
    if value is None:
        return None
    if isinstance(value, bool) or not hasattr(value, "__index__") or not 1 <= operator.index(value) <= most:
        raise usage(f"{name} must be a whole number from 1 to {most}, not {value!r}")
    return operator.index(value)


def _choice(device: Any) -> str | None:
    if device is None or (isinstance(device, str) and device and device.isprintable()):
        return device
    if isinstance(device, bool) or not hasattr(device, "__index__") or operator.index(device) < 0:
        raise usage(f"device must be a GPU's number or part of its name, not {device!r}",
                    "help: `floatyboat devices` lists them")
    return str(operator.index(device))


def _make(path: str, text: bytes | None, require: str | None, backend: str, device: int | str | None,
          workers: int | None, grain: int | None, cpu: str | None, lanes: int | None, refused: Mapping[str, object]
          ) -> Program:
    for name in refused:
        if name in _NOT_HERE:
            raise usage(f"the option `{name}` does not apply in Python: {_NOT_HERE[name]}")
        raise usage(f"there is no option {shown(name)}", suggestion(name, _OPTIONS),
                    f"note: the options are {', '.join(_OPTIONS)}; inputs go to the call")
    if require not in (None, "replay", "exact"):
        raise usage(f'require must be "replay" or "exact", not {require!r}')
    if backend not in get_args(_Backend):
        raise usage(f'backend must be "cpu", "cuda", "vulkan", "c", "ref" or "auto", not {backend!r}')
    if device is not None and backend not in ("cuda", "vulkan", "auto"):
        raise usage('device needs backend="cuda", "vulkan" or "auto"')
    if cpu is not None and not (isinstance(cpu, str) and cpu.isprintable()):
        raise usage(f"cpu must be the name of a processor, not {cpu!r}")
    if lanes is not None and backend != "ref":
        raise usage('lanes needs backend="ref"', "help: on the other back ends, the vector width follows `cpu`")
    recipe = Recipe(path, text, require, backend, _choice(device), _count("workers", workers, 1024),
                    _count("grain", grain, 2**48), cpu, _count("lanes", lanes, 1024))
    runner, said = _build(recipe)
    for diagnostic in parse_diagnostics(said):
        warnings.warn(CompileWarning(diagnostic), stacklevel=3)
    for line in said.splitlines():
        if line.startswith("note: `auto` falls back"):
            warnings.warn(FallbackWarning(line.removeprefix("note: ")), stacklevel=3)
    return Program(recipe, runner)


def compile(text: str, *, require: _Class | None = None, backend: _Backend = "cpu", device: int | str | None = None,
            workers: int | None = None, grain: int | None = None, cpu: str | None = None, lanes: int | None = None,
            **refused: NoReturn) -> Program:
    """Compiles a program's text. Its imports and sources are relative to the working directory, as it is now.

    require: a class that every output and assert must have.
    backend: "cpu", "cuda", "vulkan", "c" (through C source and $CC), "ref" (the reference interpreter) or "auto".
    device:  the GPU's number or part of its name; by default $FLOATYBOAT_DEVICE, or the first that is fit.
    workers: threads; by default $FLOATYBOAT_WORKERS, or the cores that this process may use.
    grain:   the fewest elements worth a task.
    cpu:     the processor to compile for, such as "x86-64-v3"; by default this one.
    lanes:   with backend="ref", the accumulators of a free sum.
    """
    if not isinstance(text, str):
        raise usage(f"compile takes a program's text, not a `{type(text).__name__}`", "help: load takes a path")
    return _make(os.path.join(os.getcwd(), TEXT_NAME), text.encode(errors="surrogatepass"), require, backend, device,
                 workers, grain, cpu, lanes, refused)


def load(path: "str | os.PathLike[str]", *, require: _Class | None = None, backend: _Backend = "cpu",
         device: int | str | None = None, workers: int | None = None, grain: int | None = None, cpu: str | None = None,
         lanes: int | None = None, **refused: NoReturn) -> Program:
    """Compiles a program's file, with the options of `compile`."""
    # Not abspath, whose removal of `..` is wrong after a link.
    name = os.fsdecode(path)
    return _make(name if os.path.isabs(name) else os.path.join(os.getcwd(), name), None, require, backend, device,
                 workers, grain, cpu, lanes, refused)
