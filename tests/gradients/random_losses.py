"""Seeded random losses. It works from the goal: value() is asked for an array of some shape and picks a form for it.

A loss is the body of a function of the variables in POINT, whose float type is `T`. The lengths `n` and `r` may be 0,
and `k` is at least 1. No loss fails, whatever they are. Every part knows something simpler that could stand in its
place, so a loss can be shrunk.
"""
import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Length(NamedTuple):
    text: str
    most: int
    is_filled: bool = False


Shape = tuple[Length, ...]


class Variable(NamedTuple):
    name: str
    shape: Shape
    frame: int = -1  # of a var, which only that frame may assign


N, R, K = Length("n", 35), Length("r", 5), Length("k", 10, True)
POINT = [Variable("w", (N,)), Variable("v", (K,)), Variable("a", (N, K)), Variable("b", (K, R)), Variable("s", ())]
MOST_WORK = 4000

UNARY = ["sin($)", "cos($)", "tanh($)", "atan($)", "erf($)", "abs($)", "(-$)", "($ * 0.7)", "exp(sin($))",
         "log1p($ ** 2)", "sqrt(1 + $ ** 2)", "(1 / (2 + cos($)))", "fract($ + 0.37)", "clamp($, -0.61, 0.83)"]
BINARY = ["($ + $)", "($ - $)", "($ * $)", "($ * $)", "sin($ * $)", "($ / (1 + $ ** 2))", "minimum($, 0.13 + $)",
          "maximum($ * 0.9, $)", "atan2($, 2 + sin($))", "pow(2 + sin($), tanh($))", "(floor($ + 0.29) * $)"]
TERNARY = ["fma($, $, $)", "select($ > 0.11, $, $)", "mix($, $, tanh($))",
           "(T(select($ < $ + 0.19, 2, -1) - 1) * $)"]


class Part:
    """Text in which each `$` stands for a part. No text goes inside a part that keeps an index or a loop in bounds."""

    def __init__(self, pattern: str, *parts: "Part", simpler: Sequence["Part"] = ()) -> None:
        assert pattern.count("$") == len(parts), pattern
        self.pattern, self.parts, self.simpler = pattern, parts, list(simpler)

    def __str__(self) -> str:
        parts = iter(self.parts)
        return re.sub(r"\$", lambda _: str(next(parts)), self.pattern)

    def walk(self) -> Iterator["Part"]:
        yield self
        for part in self.parts:
            yield from part.walk()


def shrink(loss: Part, still_fails: Callable[[], bool]) -> None:
    """Changes the loss in place."""
    for part in loss.walk():
        pattern, parts = part.pattern, part.parts
        for other in part.simpler:
            if len(str(other)) >= len(str(part)):
                continue
            part.pattern, part.parts = other.pattern, other.parts
            if still_fails():
                break
            part.pattern, part.parts = pattern, parts


def constant(length: int) -> Length:
    return Length(str(length), length, length > 0)


def texts(shape: Shape) -> str:
    return ", ".join(length.text for length in shape)


def size(shape: Shape) -> int:
    return math.prod(max(length.most, 1) for length in shape)


class Generator:
    def __init__(self, seed: int) -> None:
        self.draw = random.Random(seed)
        self.variables = list(POINT)
        self.indices: list[tuple[str, Length]] = []  # each with the length that it is below
        self.lengths = [N, N, K, K, R]
        self.trips, self.frame, self.names, self.gradients = 1, 0, 0, 0

    def loss(self) -> Part:
        fuel = self.draw.choice([3, 5, 8, 12, 18])
        return self.pick([self.total, self.total, self.block])((), fuel)

    # Choices

    def chance(self, odds: float) -> bool:
        return self.draw.random() < odds

    def pick(self, choices: Sequence[Item]) -> Item:
        return self.draw.choice(choices)

    def recent(self, choices: Sequence[Item]) -> Item:
        return choices[-1 - min(int(self.draw.expovariate(0.6)), len(choices) - 1)] if self.chance(0.6) \
            else self.pick(choices)

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def length(self, beside: Shape = (), is_filled: bool = False) -> Length:
        choices = [*self.lengths, *self.lengths, constant(self.pick([0, 1, 2, 2, 3, 3, 5]))]
        return self.pick([length for length in choices if self.is_affordable((*beside, length))
                          and (not is_filled or self.is_filled(length))] or [constant(2)])

    def shape(self, ranks: list[int]) -> Shape:
        shape: Shape = ()
        for _ in range(self.pick(ranks)):
            shape += (self.length(shape),)
        known = self.recent(self.variables).shape
        return known if len(known) in ranks and self.is_affordable(known) and self.chance(0.5) else shape

    def is_affordable(self, shape: Shape) -> bool:
        return self.trips * size(shape) <= MOST_WORK

    def is_filled(self, length: Length) -> bool:
        return length.is_filled or any(below == length for _, below in self.indices)

    @contextmanager
    def scope(self, is_frame: bool = False) -> Iterator[None]:
        saved = list(self.variables), list(self.indices), list(self.lengths), self.trips, self.frame
        self.frame += is_frame
        yield
        self.variables, self.indices, self.lengths, self.trips, self.frame = saved

    def declare(self, shape: Shape, is_var: bool = False) -> str:
        self.variables.append(Variable(self.name("x"), shape, self.frame if is_var else -1))
        return self.variables[-1].name

    def walk(self, length: Length) -> str:
        """Declares an index, and the lengths that vary with it."""
        name = self.name("i")
        self.indices.append((name, length))
        self.lengths.append(self.pick([Length(name, length.most), Length(f"({name} + 1)", length.most, True),
                                       Length(f"({length.text} - {name})", length.most, True)]))
        self.trips *= max(length.most, 1)
        return name

    def index(self, length: Length) -> str:
        """Of a length that is filled."""
        own = [name for name, below in self.indices if below == length]
        top = length.text
        if own and self.chance(0.85):
            i = self.recent(own)
            return self.pick([i, i, i, i, f"{top} - 1 - {i}", f"{i} // 2", f"maximum({i} - 1, 0)",
                              f"({i} + 1) % {top}"])
        if self.indices and self.chance(0.7):
            i, j = self.pick(self.indices)[0], self.pick(self.indices)[0]
            return self.pick([f"{i} % {top}", f"({i} + {j}) % {top}", f"minimum({i}, {top} - 1)",
                              f"ids[{i} % len(ids)] % {top}"])
        return self.pick(["0", f"{top} - 1", f"{top} // 2", f"ids[1] % {top}"])

    def positions(self, count: Length, length: Length) -> str:
        return self.pick([f"ids[(0..{count.text}) % len(ids)] % {length.text}",
                          f"(0..{count.text}) * 2 % {length.text}"])

    def condition(self, fuel: int) -> Part:
        if self.indices and self.chance(0.4):
            return Part(self.recent(self.indices)[0] + self.pick([" % 2 == 0", " > 0", " < 2", " % 3 != 1"]))
        pattern = self.pick(["$ > 0.07", "$ < 0.31", "n > 2 and $ > -0.4", "r == 0 or $ > 0.2"])
        return Part(pattern, self.value((), fuel))

    def mask(self, length: Length) -> Part:
        if self.chance(0.4):
            return Part(f"(0..{length.text}) % 3 != {self.pick([0, 1])}")
        return Part("$ > -0.17", self.value((length,), 0))

    # Values

    def value(self, shape: Shape, fuel: int) -> Part:
        forms: list[Callable[[Shape, int], Part | None]] = [
            *[self.elementwise] * 5, *[self.block] * 3, self.choice, self.reduction, self.reduction, self.element,
            self.product, self.gradient, self.named, self.named]
        if shape:
            forms += [self.comprehension] * 5 + [self.sliced, self.sliced, self.gathered, self.scanned, self.grouped,
                                                 self.rearranged, self.window]
        else:
            forms += [self.total] * 4 + [self.masked, self.folded]
        part = None
        while not part:
            part = self.pick(forms)(shape, fuel - 1) if fuel > 0 else self.leaf(shape)
        plainest = [Part(f"full({x}, {texts(shape)})" if shape else x) for x in ("T(0.5)", "s")]
        alike = [Part(variable.name) for variable in self.variables if variable.shape == shape]
        return Part("$", part, simpler=plainest + alike + part.simpler)

    def values(self, shapes: list[Shape], fuel: int) -> list[Part]:
        shares = [0] * len(shapes)
        for _ in range(fuel):
            shares[self.draw.randrange(len(shapes))] += 1
        return [self.value(shape, share) for shape, share in zip(shapes, shares)]

    def subscripts(self, whole: Shape, part: Shape) -> str | None:
        """What selects one shape from another, or None."""
        left, subscripts = list(part), []
        for length in whole:
            within = [name for name, below in self.indices if below == length]
            slices = {length.text: ":"} | {name: f":{name}" for name in within} | \
                {f"({name} + 1)": f":{name} + 1" for name in within} | \
                {f"({length.text} - {name})": f"{name}:" for name in within}
            if left and left[0].text in slices:
                subscripts.append(slices[left.pop(0).text])
            elif self.is_filled(length):
                subscripts.append(self.index(length))
            else:
                return None
        return None if left else ", ".join(subscripts)

    def leaf(self, shape: Shape) -> Part | None:
        for _ in range(8):
            variable = self.recent(self.variables)
            if variable.shape == shape:
                return Part(variable.name)
            subscripts = self.subscripts(variable.shape, shape)
            if subscripts:
                return Part(f"{variable.name}[{subscripts}]")
        return self.comprehension(shape, 0) if shape else None

    def elementwise(self, shape: Shape, fuel: int) -> Part:
        pattern = self.pick(self.pick([UNARY, BINARY, BINARY, BINARY, TERNARY]))
        shapes = [shape[self.pick([0, 0, 1, 2]):] if i else shape for i in range(pattern.count("$"))]
        self.draw.shuffle(shapes)
        parts = self.values(shapes, fuel)
        return Part(pattern, *parts, simpler=[part for part, own in zip(parts, shapes) if own == shape])

    def choice(self, shape: Shape, fuel: int) -> Part:
        arms = self.values([shape, shape], fuel)
        return Part("(if $ { $ } else { $ })", self.condition(fuel // 4), *arms, simpler=arms)

    def named(self, shape: Shape, fuel: int) -> Part:
        shapes = [self.shape([0, 1, 1, 2]) for _ in range(self.pick([1, 1, 2]))]
        with self.scope():
            parts = self.values(shapes, fuel // 2)
            lines = "".join(f"{self.declare(own)} := $; " for own in shapes)
            return Part(f"({{ {lines}$ }})", *parts, self.value(shape, fuel - fuel // 2))

    def comprehension(self, shape: Shape, fuel: int) -> Part:
        count = self.draw.randint(1, len(shape))
        with self.scope(is_frame=True):
            arrays = [variable for variable in self.variables if variable.shape[:1] == shape[:1]]
            if arrays and count == 1 and self.chance(0.25):
                array = self.recent(arrays)
                self.trips *= size(shape[:1])
                clauses = f"{self.declare(array.shape[1:])} in {array.name}"
            else:
                clauses = ", ".join(f"{self.walk(length)} in 0..{length.text}" for length in shape[:count])
            whole = Part(f"[$ for {clauses}]", self.value(shape[count:], fuel))

        # An empty comprehension loses the inner lengths that only running would reveal.
        is_safe = count == len(shape) or all(self.is_filled(length) for length in shape[:count])
        return whole if is_safe else Part(f"reshape($, {texts(shape)})", whole)

    def total(self, _: Shape, fuel: int) -> Part:
        if self.chance(0.3):
            length = self.length()
            inner = self.shape([1]) if self.is_affordable((length, N)) else ()
            with self.scope(is_frame=True):
                return Part(f"mixed([$ for {self.walk(length)} in 0..{length.text}])", self.value(inner, fuel))
        return Part(self.pick(["mixed($)", "mixed($)", "sum($)"]), self.value(self.shape([1, 1, 1, 2, 2, 3]), fuel))

    def reduction(self, shape: Shape, fuel: int) -> Part | None:
        if len(shape) > 2:
            return None
        length, axis = self.length(shape), self.draw.randint(0, len(shape))
        forms = ["sum($", "sum($", "fsum($", "prod(1 + sin($) / 2"]
        forms += ["max($", "min($", "mean($", "variance($", "fmean($"] * self.is_filled(length)
        return Part(f"{self.pick(forms)}, axis: {axis})", self.value((*shape[:axis], length, *shape[axis:]), fuel))

    def masked(self, _: Shape, fuel: int) -> Part:
        shape = self.shape([1, 1, 2])
        with self.scope():
            mask, array = self.mask(shape[0]), self.value(shape, fuel // 2)
            kept = self.name("kept")
            length = Length(f"count({kept})", shape[0].most)
            self.lengths.append(length)
            name = self.declare((length, *shape[1:]))
            return Part(f"({{ {kept} := $; {name} := $[{kept}]; mixed({name} * $) }})", mask, array,
                        self.value((length, *shape[1:]), fuel // 2))

    def folded(self, _: Shape, fuel: int) -> Part:
        length = self.length()
        return Part("reduce(fn(p, q) := p + q + p * q * $, $, empty: 0)", Part("tanh($) / 9", self.value((), 0)),
                    Part("sin($) / 3", self.value((length,), fuel)))

    def element(self, shape: Shape, fuel: int) -> Part | None:
        axis = self.draw.randint(0, len(shape))
        if len(shape) > 2:
            return None
        length = self.length(shape, is_filled=True)
        return Part(f"$[{':, ' * axis}{self.index(length)}]", self.value((*shape[:axis], length, *shape[axis:]), fuel))

    def product(self, shape: Shape, fuel: int) -> Part | None:
        if len(shape) > 2:
            return None
        inner, cut = self.length(shape), self.pick([0, 1]) if len(shape) == 1 else len(shape) // 2
        return Part("tanh($ @ $ / 3)", *self.values([(*shape[:cut], inner), (inner, *shape[cut:])], fuel))

    def gradient(self, shape: Shape, fuel: int) -> Part | None:
        if self.gradients > 0 or self.chance(0.5):
            return None
        self.gradients += 1
        point = self.value(shape, fuel // 3)
        with self.scope(is_frame=True):
            name = self.declare(shape)
            body = Part(f"mixed([sin({name} * $)])", self.value(shape, fuel // 2))
        return Part(f"tanh(grad(fn({name}) := $, $))", body, point, simpler=[point])

    def along(self, shape: Shape, length: Callable[[Length], Length], fuel: int) -> tuple[Part, int]:
        """An array that has that length in place of one axis, and that axis."""
        axis = self.draw.randrange(len(shape))
        return self.value((*shape[:axis], length(shape[axis]), *shape[axis + 1:]), fuel), axis

    def sliced(self, shape: Shape, fuel: int) -> Part | None:
        step, before, after = self.pick([1, 1, 2, 3]), self.pick([0, 1, 2]), self.pick([0, 1])
        if not self.is_affordable((*shape, constant(step))):
            return None
        spare = before + after
        array, axis = self.along(
            shape, lambda own: Length(f"({own.text} * {step} + {spare})", own.most * step + spare, spare > 0), fuel)
        return Part(f"$[{':, ' * axis}{before or ''}:{-after or ''}:{step}]", array)

    def gathered(self, shape: Shape, fuel: int) -> Part:
        length = self.length(shape[1:], is_filled=True)
        array, axis = self.along(shape, lambda _: length, fuel)
        return Part(f"$[{':, ' * axis}{self.positions(shape[axis], length)}]", array)

    def window(self, shape: Shape, fuel: int) -> Part | None:
        if len(shape) > 1:
            return None
        width, step = self.length(shape, is_filled=True), self.pick([1, 1, 2])
        whole = Length(f"({shape[0].text} * {step} + {width.text})", shape[0].most * step + width.most, True)
        return Part(f"({{ (line, taps) := ($, $); [sin(sum(line[p * {step}:p * {step} + {width.text}] * taps))"
                    f" for p in 0..{shape[0].text}] }})", *self.values([(whole,), (width,)], fuel))

    def scanned(self, shape: Shape, fuel: int) -> Part:
        form = self.pick(["sin(cumsum($, @))", "sin(cumsum($, @))", "cumprod(1 + sin($) / 3, @)", "cummax($, @)",
                          "cummin($, @)", "sort($, @)", "sort($, @)",
                          "scan(fn(p, q) := p + q + p * q / 9, sin($) / 3, @)"])
        array = self.value(shape, fuel)
        return Part(form.replace("@", f"axis: {self.draw.randrange(len(shape))}"), array, simpler=[array])

    def grouped(self, shape: Shape, fuel: int) -> Part | None:
        if not self.is_filled(shape[0]):
            return None
        rows = self.length(shape[1:])
        form = self.pick(["sum_by(@)", "sum_by(@)", "fsum_by(@)", "maximum(max_by(@), -3)", "minimum(min_by(@), 3)"])
        return Part(form.replace("@", f"{self.positions(rows, shape[0])}, $, {shape[0].text}"),
                    self.value((rows, *shape[1:]), fuel))

    def rearranged(self, shape: Shape, fuel: int) -> Part:
        first, rest = shape[0], shape[1:]
        halves = [Length(f"({first.text} // 2)", first.most // 2), Length(f"(({first.text} + 1) // 2)", first.most)]
        forms = [("reverse($)", [shape]), ("concat($, $)", [(half, *rest) for half in halves]),
                 (f"full($, {first.text})", [rest]), (f"reshape($, {texts(shape)})", [shape[::-1]])]
        forms += [("transpose($)", [shape[::-1]])] * 2 * (len(shape) == 2)
        if first.text.isdigit() and first.is_filled:
            forms += [(f"[{', '.join('$' * first.most)}]", [rest] * first.most)] * 2
        pattern, shapes = self.pick(forms)
        return Part(pattern, *self.values(shapes, fuel))

    # Statements

    def block(self, shape: Shape, fuel: int) -> Part:
        shapes = [shape] + [self.shape([0, 1, 1, 2]) for _ in range(self.pick([0, 1, 1, 2]))]
        with self.scope():
            parts = self.values(shapes, fuel // 4)
            names = [self.declare(own, is_var=True) for own in shapes]
            lines = "".join(f"var {name} := $; " for name in names)
            steps = self.pick([self.loop, self.loop, self.statements])(fuel - fuel // 4)
            others = [Part(f" + mixed([{name}])", simpler=[Part("")]) for name in names[1:] if self.chance(0.7)]
            return Part(f"({{ {lines}$; {names[0]}{'$' * len(others)} }})", *parts, steps, *others, simpler=parts[:1])

    def statements(self, fuel: int) -> Part:
        count = self.pick([1, 1, 2, 3])
        parts: list[Part] = []
        for _ in range(count):
            forms: list[Callable[[int], Part | None]] = [*[self.assignment] * 2, *[self.update] * 3]
            forms += [self.loop, self.loop, self.branch] * (fuel > count)
            part = None
            while not part:
                part = self.pick(forms)(fuel // count)
            parts.append(Part("$", part, simpler=[Part("_ := 0"), *part.simpler]))
        return Part("; ".join("$" * count), *parts)

    def target(self) -> Variable:
        return self.recent([variable for variable in self.variables if variable.frame == self.frame])

    def assign(self, place: str, shape: Shape, fuel: int,
               signs: Sequence[str] = ("=", "=", "+=", "-=", "*=")) -> Part:
        sign = self.pick(signs)
        return Part(f"{place} {sign} {'cos($)' if sign == '*=' else 'sin($)' if self.chance(0.7) else 'tanh($)'}",
                    self.value(shape, fuel))

    def assignment(self, fuel: int) -> Part:
        target, other = self.target(), self.target()
        if other != target and self.chance(0.5):
            moved = other if other.shape == target.shape else target
            return Part(f"({target.name}, {other.name}) = ({moved.name}, sin($))", self.value(other.shape, fuel))
        if target.shape and self.chance(0.15):
            return self.resize(target, fuel)
        return self.assign(target.name, target.shape, fuel)

    def resize(self, target: Variable, fuel: int) -> Part:
        """Goes by way of a var whose length changes."""
        name, count = self.name("grown"), self.length(target.shape)
        with self.scope():
            i = self.walk(count)
            row = self.value(target.shape[1:], fuel)
        return Part(f"var {name} := {target.name}; for {i} in 0..{count.text} {{ {name} = concat({name}, [$ * cos("
                    f"sum({name}, axis: 0))]) }}; {target.name} = {name}[{count.text}:]", row)

    def update(self, fuel: int) -> Part | None:
        name, shape, _ = self.target()
        if not shape:
            return None
        first, rest, form = shape[0], shape[1:], self.pick(["part"] * 5 + ["slice", "indices", "mask"])
        if form == "slice":
            step = self.pick([2, 3])
            length = Length(f"(({first.text} + {step - 1}) // {step})", first.most)
            return self.assign(f"{name}[::{step}]", (length, *rest), fuel)
        if form == "mask":
            return Part(f"{name}[$]$", self.mask(first), self.assign("", (), fuel))
        if form == "indices" and self.is_filled(first):
            count = self.length(rest)
            return self.assign(f"{name}[{self.positions(count, first)}]", (count, *rest), fuel, ("=", "+=", "-="))
        part = self.pick([(), (), rest, shape[:-1], (self.recent(self.lengths),)])
        subscripts = self.subscripts(shape, part)
        return self.assign(f"{name}[{subscripts}]", part, fuel) if subscripts else None

    def body(self, fuel: int) -> Part:
        with self.scope():
            if self.chance(0.7):
                return self.statements(fuel)
            shape = self.shape([0, 1])
            first = self.value(shape, fuel // 3)
            is_var = self.chance(0.5)
            return Part(f"{'var ' * is_var}{self.declare(shape, is_var)} := $; $", first,
                        self.statements(fuel * 2 // 3))

    def branch(self, fuel: int) -> Part:
        arms = [self.body((fuel - 1) // 2) for _ in range(self.pick([1, 2]))]
        return Part("if $ { $ }" + " else { $ }" * (len(arms) - 1), self.condition(0), *arms, simpler=arms)

    def loop(self, fuel: int) -> Part:
        largest = max((variable.shape for variable in self.variables if variable.frame == self.frame), key=size)
        own = [length for length in self.target().shape if self.is_affordable((*largest, length))]
        length = self.pick(own) if own and self.chance(0.6) else self.length(largest)
        with self.scope():
            if self.chance(0.75):
                return Part(f"for {self.walk(length)} in 0..{length.text} {{ $ }}", self.body(fuel - 1))
            steps = self.name("steps")
            going = Part(" and $ > -0.8", self.value((), 0), simpler=[Part("")]) if self.chance(0.5) else Part("")
            return Part(f"var {steps} := 0; while {steps} < {length.text}$ {{ {self.walk(length)} := {steps}; $; "
                        f"{steps} += 1 }}", going, self.body(fuel - 1))
