"""Seeded random programs that are well typed, end, and cannot fail, with classes strewn over them.

The generator knows nothing of what a value reads. Each program has a temper of its own, from no classes to many that
clash, since one rate for all would have nearly every program rejected. Integers and conditions are often made of the
last bits of a float, so that a sum that moves also moves the branches, lengths and indices that read it.
"""
from __future__ import annotations

import random
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Callable, Iterator, TypeVar

from syntax import (Assert, Assign, Block, Builtin, Call, Class, Comprehension, Declare, Expr, For, Function, If, Input,
                    Literal, Logic, Name, Output, Pair, Parameter, Program, Source, Statement, Update, While)

SOURCE_FILE = "source.csv"

T = TypeVar("T")


class Kind(Enum):
    FLOAT = auto()
    INTEGER = auto()
    BOOL = auto()
    COLUMN = auto()  # floats, as many as `x` has, though the compiler may not know it
    VECTOR = auto()  # floats, at least one
    FLOATS = auto()
    FLOAT_COLUMN = auto()
    FLOAT_INTEGER = auto()


FLOAT, INTEGER, BOOL, COLUMN, VECTOR = Kind.FLOAT, Kind.INTEGER, Kind.BOOL, Kind.COLUMN, Kind.VECTOR
PARTS = {Kind.FLOATS: [FLOAT, FLOAT], Kind.FLOAT_COLUMN: [FLOAT, COLUMN], Kind.FLOAT_INTEGER: [FLOAT, INTEGER]}
ELEMENTS = {FLOAT: "f64", INTEGER: "i64", BOOL: "bool", COLUMN: "f64", VECTOR: "f64"}
COMMON_KINDS = [FLOAT] * 10 + [INTEGER] * 2 + [COLUMN] * 3 + [VECTOR] * 2 + [BOOL] + list(PARTS)


@dataclass
class Variable:
    name: str
    kind: Kind
    is_assignable: bool = False


@dataclass
class Signature:
    function: Function
    parameters: list[Kind]
    result: Kind

    @property
    def is_elementwise(self) -> bool:
        return (self.result == FLOAT and set(self.parameters) == {FLOAT}
                and all(parameter.element for parameter in self.function.parameters))


def op(name: str, *operands: Expr | int) -> Builtin:
    return Builtin(name, [Literal(str(operand)) if isinstance(operand, int) else operand for operand in operands])


class Generator:
    def __init__(self, seed: int, digest: str) -> None:
        self.random = random.Random(seed)
        self.digest = digest
        self.serial = 0
        self.scope = [Variable("x", COLUMN), Variable("y", COLUMN), Variable("n", INTEGER)]
        self.signatures: list[Signature] = []
        self.class_rate = self.pick(0.05, 0.15, 0.3, 0.5)
        self.output_class_rate = self.pick(0.0, 0.5, 1.0)
        self.signature_class_rate = self.pick(0.0, 0.2, 0.6)
        self.favourite = self.pick(Class.REPLAY, Class.EXACT)
        self.clash_rate = self.pick(0.0, 0.2, 0.6, 1.0)
        self.dial_rate = self.pick(0.0, 0.1, 0.3)
        self.reads_workers = self.chance(0.15)
        self.reads_world = self.chance(0.25)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def one_of(self, *choices: tuple[float, Callable[[], T]]) -> T:
        return self.random.choices(choices, [weight for weight, _ in choices])[0][1]()

    def fresh(self, stem: str) -> str:
        self.serial += 1
        return f"{stem}_{self.serial}"

    def declare(self, kind: Kind, is_assignable: bool = False) -> str:
        self.scope.append(Variable(self.fresh(kind.name[0].lower()), kind, is_assignable))
        return self.scope[-1].name

    def demand(self, rate: float) -> Class:
        if not self.chance(rate):
            return Class.NONE
        return self.pick(Class.APPROX, Class.REPLAY, Class.EXACT) if self.chance(self.clash_rate) else self.favourite

    @contextmanager
    def nested(self, may_assign: bool = True) -> Iterator[None]:
        outer = self.scope
        self.scope = [variable if may_assign else replace(variable, is_assignable=False) for variable in outer]
        yield
        self.scope = outer

    def recent(self, variables: list[Variable]) -> Variable:
        """Favours the latest names, so that values form chains."""
        return variables[-1 - int(self.random.random() ** 2 * len(variables))]

    def visible(self, kind: Kind) -> list[Variable]:
        kinds = (COLUMN, VECTOR) if kind == VECTOR else (kind,)
        return [variable for variable in self.scope if variable.kind in kinds]

    # Expressions

    def expr(self, kind: Kind, depth: int) -> Expr:
        visible = self.visible(kind)
        if visible and self.chance(0.85 if depth <= 0 else 0.2):
            return Name(self.recent(visible).name)
        if depth <= 0:
            return self.leaf(kind)
        depth -= 1
        callable_ = [signature for signature in self.signatures if signature.result == kind
                     or kind in (COLUMN, VECTOR) and signature.is_elementwise]
        makers = {FLOAT: self.real, INTEGER: self.integer, BOOL: self.boolean, COLUMN: self.column, VECTOR: self.vector}
        return self.one_of(
            (10, lambda: makers[kind](depth) if kind in makers else self.pair(kind, depth)),
            (0.7, lambda: If(self.expr(BOOL, depth), self.block(kind, depth), self.block(kind, depth))),
            (0.3, lambda: self.block(kind, depth, 1)),
            (7 if callable_ else 0, lambda: self.call(self.pick(*callable_), kind, depth)))

    def leaf(self, kind: Kind) -> Expr:
        if kind in PARTS:
            return self.pair(kind, 0)
        if kind == FLOAT:
            return Literal(self.pick("0.0", "0.7", "1.0", "3.1")) if self.chance(0.3) else self.reduction(0)
        if kind == BOOL:
            return Literal(self.pick("true", "false")) if self.chance(0.15) else self.boolean(0)
        if kind == INTEGER:
            return Literal(self.pick("0", "1", "2", "5"))
        return Name(self.pick("x", "y"))

    def pair(self, kind: Kind, depth: int) -> Expr:
        return Pair([self.expr(part, depth) for part in PARTS[kind]])

    def call(self, signature: Signature, kind: Kind, depth: int) -> Expr:
        kinds = list(signature.parameters)
        if len(kinds) > 1 and signature.function.parameters[-1].default and self.chance(0.5):
            kinds.pop()
        if kind != signature.result:
            kinds = [self.pick(FLOAT, COLUMN) if kind == COLUMN else FLOAT for _ in kinds]
            kinds[self.random.randrange(len(kinds))] = kind
        return Call(signature.function.name, [self.expr(parameter, depth) for parameter in kinds])

    def dial(self, call: Builtin) -> Builtin:
        call.is_dialled = self.chance(self.dial_rate)
        return call

    def reduction(self, depth: int) -> Expr:
        kind = self.pick(COLUMN, COLUMN, VECTOR)
        return self.dial(self.one_of(
            (10, lambda: op("sum", self.expr(kind, depth))),
            (3, lambda: op(self.pick("mean", "mean", "variance", "std", "norm"), self.expr(kind, depth))),
            (1, lambda: op("prod", op("near one", self.expr(kind, depth)))),
            (1, lambda: op("dot", self.expr(COLUMN, depth), self.expr(COLUMN, depth)))))

    def small(self, depth: int) -> Expr:
        """From 0 to 3."""
        return op("%", self.integer(depth) if self.chance(0.6) else self.expr(INTEGER, depth), 4)

    def positive(self, depth: int) -> Expr:
        return op("+", self.small(depth), self.pick(1, 20))

    def column_length(self, depth: int) -> Expr:
        if self.chance(0.2):
            return Name("n")
        return self.one_of((2, lambda: op("len", self.expr(COLUMN, depth))),
                           (2, lambda: op("+", Name("n"), op("*", 0, self.small(depth)))))

    def span(self, depth: int) -> Expr:
        return op("range", 0, self.positive(depth)) if self.chance(0.7) else op("range", self.small(depth), 5)

    def real(self, depth: int) -> Expr:
        return self.one_of(
            (7, lambda: self.reduction(depth)),
            (7, lambda: op(self.pick("+", "-", "*"), self.expr(FLOAT, depth), self.expr(FLOAT, depth))),
            (0.5, lambda: op(self.pick("abs", "negate"), self.expr(FLOAT, depth))),
            (0.5, lambda: op("select", self.expr(BOOL, depth), self.expr(FLOAT, depth), self.expr(FLOAT, depth))),
            (1, lambda: op("f64", self.integer(depth))),
            (0.5, lambda: op("max", self.expr(VECTOR, depth))),
            (1, lambda: op("index", self.expr(COLUMN, depth), self.small(depth))),
            (0.5, lambda: op("index", self.expr(VECTOR, depth), self.pick(0, -1))),
            (self.reads_workers, lambda: op("f64", op("workers"))),
            (self.reads_world, lambda: op("clock") if self.chance(0.5) else op("f64", op("entropy"))))

    def integer(self, depth: int) -> Expr:
        return self.one_of(
            (5, lambda: op("last bits", self.expr(FLOAT, depth))),
            (4, lambda: op("len", self.expr(self.pick(COLUMN, VECTOR), depth))),
            (1, lambda: op(self.pick("+", "*"), self.expr(INTEGER, depth), self.expr(INTEGER, depth))),
            (0.5, lambda: op("argmin", self.expr(VECTOR, depth))),
            (0.5, lambda: op("integer sum", self.span(depth - 1))),
            (self.reads_workers, lambda: op("workers")))

    def boolean(self, depth: int) -> Expr:
        return self.one_of(
            (4, lambda: op("==", op("%", self.integer(depth), 2), 0)),
            (2, lambda: op(self.pick("<", ">="), self.expr(FLOAT, depth), self.expr(FLOAT, depth))),
            (0.5, lambda: op("any above", self.expr(VECTOR, depth), self.expr(FLOAT, depth))),
            (0.5, lambda: op("not", self.expr(BOOL, depth))),
            (2, lambda: self.logic(depth)))

    def logic(self, depth: int) -> Expr:
        left = self.expr(BOOL, depth)
        right = self.block(BOOL, depth, 1) if depth >= 0 and self.chance(0.5) else self.expr(BOOL, depth - 1)
        return Logic(self.pick("and", "or"), left, right)

    def comprehension(self, over: Callable[[], Expr], element: Kind, depth: int) -> Expr:
        with self.nested(may_assign=False):
            walked = over()
            return Comprehension(self.declare(element), walked, self.expr(FLOAT, depth + 1))

    def with_scalar(self, kind: Kind, depth: int) -> Expr:
        operands = [self.expr(kind, depth), self.expr(FLOAT, depth)]
        self.random.shuffle(operands)
        return op(self.pick("*", "*", "-"), *operands)

    def column(self, depth: int) -> Expr:
        return self.one_of(
            (6, lambda: self.with_scalar(COLUMN, depth)),
            (3, lambda: op(self.pick("+", "*"), self.expr(COLUMN, depth), self.expr(COLUMN, depth))),
            (0.5, lambda: op(self.pick("reverse", "negate"), self.expr(COLUMN, depth))),
            (0.5, lambda: op("ones", self.column_length(depth))),
            (1, lambda: op("head", self.expr(COLUMN, depth), self.column_length(depth))),
            (0.5, lambda: self.dial(op("column sums", *(self.expr(COLUMN, depth - 1) for _ in range(3))))),
            (1, lambda: self.comprehension(lambda: self.expr(COLUMN, depth), FLOAT, depth)),
            (0.5, lambda: self.comprehension(lambda: op("range", 0, self.column_length(depth)), INTEGER, depth)))

    def vector(self, depth: int) -> Expr:
        return self.one_of(
            (3, lambda: self.with_scalar(VECTOR, depth)),
            (2, lambda: op(self.pick("head", "tail"), self.expr(COLUMN, depth), self.positive(depth))),
            (1, lambda: op("gather", self.expr(COLUMN, depth), self.span(depth))),
            (1, lambda: op("full", self.expr(FLOAT, depth), self.positive(depth))),
            (1, lambda: op("array", *(self.expr(FLOAT, depth) for _ in range(3)))),
            (0.5, lambda: op("concat", self.expr(VECTOR, depth), Name("x"))),
            (1, lambda: self.comprehension(lambda: self.span(depth), INTEGER, depth)),
            (0.5, lambda: self.comprehension(lambda: op("head", self.expr(COLUMN, depth), 3), FLOAT, depth)))

    # Statements

    def block(self, kind: Kind | None, depth: int, count: int | None = None) -> Block:
        if count is None:
            count = self.pick(1, 1, 2, 3) if kind is None else self.pick(0, 0, 0, 1)
        with self.nested():
            statements = [statement for _ in range(count) for statement in self.statement(depth, is_inner=True)]
            return Block(statements, self.expr(kind, depth) if kind else None)

    def declaration(self, depth: int, is_var: bool) -> list[Statement]:
        kind = self.pick(*COMMON_KINDS)
        value = self.expr(kind, max(depth, 1))
        if kind in PARTS and self.chance(0.7):
            names: list[str] = []
            for part in PARTS[kind]:  # errors are told apart by name, so only one part may go without
                names.append("_" if self.chance(0.1) and "_" not in names else self.declare(part, is_var))
        else:
            names = [self.declare(kind, is_var)]
        return [Declare(self.demand(self.class_rate), is_var, names, value)]

    def assignment(self, targets: list[Variable], depth: int) -> list[Statement]:
        target = self.recent(targets)
        floats = [variable.name for variable in targets if variable.kind == FLOAT]
        if len(floats) > 1 and self.chance(0.2):
            return [Assign(self.random.sample(floats, 2), "=", self.expr(Kind.FLOATS, depth))]
        if target.kind in (COLUMN, VECTOR) and self.chance(0.4):
            index = self.small(depth - 1) if target.kind == COLUMN else Literal("0")
            return [Update(target.name, index, self.pick("=", "+="), self.expr(FLOAT, depth))]
        sign = self.pick("=", "+=", "-=") if target.kind in (FLOAT, INTEGER, COLUMN) else "="
        return [Assign([target.name], sign, self.expr(target.kind, depth))]

    def for_loop(self, depth: int) -> list[Statement]:
        element, over = self.one_of(
            (1, lambda: (INTEGER, op("range", 0, 3))),
            (3, lambda: (INTEGER, op("range", self.pick(0, -1), self.small(depth - 1)))),
            (1, lambda: (FLOAT, op("head", self.expr(COLUMN, depth), self.small(depth - 1)))))
        with self.nested():
            return [For(self.declare(element), over, self.block(None, depth))]

    def while_loop(self, depth: int) -> list[Statement]:
        limit = self.small(depth - 1)
        condition = self.expr(BOOL, depth) if self.chance(0.5) else None
        counter = self.declare(INTEGER)  # which nothing else may assign, so the loop ends
        test = op("<", Name(counter), 3 if condition else limit)
        body = self.block(None, depth)
        body.statements.append(Assign([counter], "+=", Literal("1")))
        return [Declare(self.demand(self.class_rate / 2), True, [counter], Literal("0")),
                While(Logic("and", test, condition) if condition else test, body)]

    def statement(self, depth: int, is_inner: bool = False) -> list[Statement]:
        targets = [variable for variable in self.scope if variable.is_assignable]
        control = 0 if depth <= 0 else 2 if targets else 0.2
        return self.one_of(
            (4 if is_inner else 7, lambda: self.declaration(depth, False)),
            (1 if targets else 4, lambda: self.declaration(depth, True)),
            (0 if not targets else 10 if is_inner else 1.5, lambda: self.assignment(targets, depth)),
            (control, lambda: [If(self.expr(BOOL, depth - 1), self.block(None, depth - 1),
                                  self.block(None, depth - 1) if self.chance(0.4) else None)]),
            (control, lambda: self.for_loop(depth - 1)),
            (control / 2, lambda: self.while_loop(depth - 1)),
            (0.8, lambda: [Assert(Logic("or", self.expr(BOOL, depth), op(">=", Name("n"), 0)))]))

    # Items

    def parameter(self, kind: Kind, is_typed: bool, is_last: bool) -> Parameter:
        demand = self.demand(self.signature_class_rate)
        default = self.expr(kind, 1) if is_last and not demand and self.chance(0.15) else None
        parameter = Parameter(demand, self.declare(kind), ELEMENTS[kind] if is_typed else None, None, default)
        if is_typed and kind in (COLUMN, VECTOR):
            parameter.length = self.declare(INTEGER)
        return parameter

    def function(self) -> list[Statement]:
        is_typed = self.chance(0.5)
        choices = [kind for kind in COMMON_KINDS if kind in ELEMENTS or not is_typed]
        kinds = [self.pick(*choices) for _ in range(self.pick(0, 1, 1, 1, 1, 2, 2, 2))]
        result = self.pick(*COMMON_KINDS)
        with self.nested(may_assign=False):
            parameters = [self.parameter(kind, is_typed, 0 < at == len(kinds) - 1) for at, kind in enumerate(kinds)]
            if is_typed and kinds and ELEMENTS[kinds[0]] == "f64" and self.chance(0.25):
                parameters[0].element = "T"
            body = self.block(result, 2, self.pick(0, 0, 1, 2))
        function = Function(self.fresh("fn"), parameters, self.demand(self.signature_class_rate), body)
        self.signatures.append(Signature(function, kinds, result))
        return [function]

    def input(self) -> list[Statement]:
        kind = self.pick(FLOAT, FLOAT, INTEGER, COLUMN, VECTOR)
        default = self.expr(kind, 2)
        length = "n" if kind == COLUMN else self.declare(INTEGER) if kind == VECTOR else None
        return [Input(self.declare(kind), ELEMENTS[kind], length, default)]

    def source(self) -> list[Statement]:
        blessing = self.pick("", "", "@bless", f'@bless("sha256:{self.digest}")')
        length = self.declare(INTEGER)
        return [Source(self.declare(VECTOR), length, SOURCE_FILE, blessing)]

    def outputs(self, first: int) -> list[Output]:
        left = [variable for variable in self.scope[first:] if variable.kind not in PARTS]
        outputs: list[Output] = []
        for _ in range(min(len(left), self.pick(1, 1, 2, 3, 4))):
            variable = self.recent(left)
            left.remove(variable)
            if not outputs or self.chance(0.6):
                outputs.append(Output(self.demand(self.output_class_rate), []))
            outputs[-1].names.append(Name(variable.name))
        return outputs

    def program(self) -> Program:
        statements: list[Statement] = [Input("x", "f64", "n"), Input("y", "f64", "n")]
        given = len(self.scope)
        for position in range(self.random.randint(3, 10)):
            statements += self.one_of((10, lambda: self.statement(2)), (4 if position < 3 else 1, self.function),
                                      (0.7, self.input), (2 * self.reads_world, self.source))
        value = self.real(1)
        statements.append(Declare(self.demand(self.class_rate), False, [self.declare(FLOAT)], value))
        statements += self.outputs(given)
        return Program(statements, self.favourite if self.chance(0.12) else Class.NONE)


def generate(seed: int, digest: str) -> Program:
    """`digest` is the SHA-256 of SOURCE_FILE."""
    return Generator(seed, digest).program()
