"""The tree that the generator makes and the oracle reads, and its text.

Every name in a program is different, so nothing is shadowed. Writing a program out gives each node its line and column,
which is how the oracle's answers are matched with the compiler's.
"""
from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Iterator, Sequence


class Class(IntEnum):
    NONE = 0
    APPROX = 1
    REPLAY = 2
    EXACT = 3

    @property
    def word(self) -> str:
        return self.name.lower()

    @property
    def prefix(self) -> str:
        return f"{self.word} " if self else ""


class Syntax:
    line = 0
    column = 0


@dataclass
class Literal(Syntax):
    text: str


@dataclass
class Name(Syntax):
    name: str


@dataclass
class Builtin(Syntax):
    """An operator or a library function: one of SPELLINGS."""
    name: str
    operands: list[Expr]
    is_dialled: bool = False


@dataclass
class Logic(Syntax):
    word: str
    left: Expr
    right: Expr


@dataclass
class Pair(Syntax):
    parts: list[Expr]


@dataclass
class Block(Syntax):
    statements: list[Statement]
    value: Expr | None = None


@dataclass
class If(Syntax):
    condition: Expr
    then: Block
    otherwise: Block | None


@dataclass
class Comprehension(Syntax):
    name: str
    over: Expr
    body: Expr


@dataclass
class Call(Syntax):
    name: str
    arguments: list[Expr]


@dataclass
class Declare(Syntax):
    demand: Class
    is_var: bool
    names: list[str]
    value: Expr


@dataclass
class Assign(Syntax):
    names: list[str]
    sign: str
    value: Expr


@dataclass
class Update(Syntax):
    name: str
    index: Expr
    sign: str
    value: Expr


@dataclass
class For(Syntax):
    name: str
    over: Expr
    body: Block


@dataclass
class While(Syntax):
    condition: Expr
    body: Block


@dataclass
class Assert(Syntax):
    condition: Expr


@dataclass
class Input(Syntax):
    name: str
    element: str
    length: str | None = None
    default: Expr | None = None


@dataclass
class Source(Syntax):
    name: str
    length: str
    path: str
    blessing: str  # empty if there is none


@dataclass
class Parameter(Syntax):
    demand: Class
    name: str
    element: str | None  # a type, the type variable T, or nothing
    length: str | None = None
    default: Expr | None = None


@dataclass
class Function(Syntax):
    name: str
    parameters: list[Parameter]
    demand: Class
    body: Block


@dataclass
class Output(Syntax):
    demand: Class
    names: list[Name]


Expr = Literal | Name | Builtin | Logic | Pair | Block | If | Comprehension | Call
Statement = Declare | Assign | Update | For | While | If | Assert | Input | Source | Function | Output


@dataclass
class Program:
    statements: list[Statement] = field(default_factory=list)
    required: Class = Class.NONE


# `?` stands for the next operand, and `!` for the dial. Indices and lengths are wrapped so that no run can fail.
SPELLINGS = {
    **{sign: f"(? {sign} ?)" for sign in ("+", "-", "*", "%", "<", ">=", "==")},
    **{name: f"{name}(?!)" for name in ("sum", "prod", "mean", "variance", "std", "norm")},
    **{name: f"{name}(?)" for name in ("abs", "max", "argmin", "len", "f64", "ones", "reverse")},
    **{name: f"{name}()" for name in ("workers", "clock", "entropy")},
    "dot": "dot(?, ?!)",
    "column sums": "sum([? * 0.3, ?, ?], axis: 0!)",
    "integer sum": "sum(?)",
    "negate": "(-?)",
    "not": "(not ?)",
    "near one": "(1 + ? % 0.1)",
    "last bits": "i64(bits(?) % 251)",
    "any above": "any(? > ?)",
    "select": "select(?, ?, ?)",
    "index": "?[?]",
    "gather": "?[?]",
    "head": "?[:?]",
    "tail": "?[?:]",
    "range": "(?..?)",
    "array": "[?, ?, ?]",
    "full": "full(?, ?)",
    "concat": "concat(?, ?)",
}


def descendants(node: Syntax) -> Iterator[Syntax]:
    yield node
    for value in vars(node).values():
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, Syntax):
                yield from descendants(child)


def pattern_text(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def type_text(element: str | None, length: str | None) -> str:
    return "" if not element else f": {element}[{length}]" if length else f": {element}"


class Writer:
    def __init__(self) -> None:
        self.lines = [""]
        self.depth = 0

    def put(self, *pieces: str | Syntax) -> None:
        for piece in pieces:
            if isinstance(piece, str):
                self.lines[-1] += piece
            else:
                piece.line, piece.column = len(self.lines), len(self.lines[-1]) + 1
                self.node(piece)

    def commas(self, before: str, nodes: Sequence[Syntax], after: str) -> None:
        self.put(before)
        for position, node in enumerate(nodes):
            self.put(", " if position else "", node)
        self.put(after)

    def block(self, block: Block) -> None:
        if block.value and not block.statements:
            return self.put("{ ", block.value, " }")
        self.put("{")
        self.depth += 1
        for node in [*block.statements, block.value]:
            if node:
                self.lines.append("  " * self.depth)
                self.put(node)
        self.depth -= 1
        self.lines.append("  " * self.depth + "}")

    def node(self, node: Syntax) -> None:
        match node:
            case Literal(text) | Name(text):
                self.put(text)
            case Builtin(name, operands, is_dialled):
                first, *rest = SPELLINGS[name].replace("!", ', order: "oracle"' if is_dialled else "").split("?")
                self.put(first)
                for operand, after in zip(operands, rest, strict=True):
                    self.put(operand, after)
            case Logic(word, left, right):
                self.put("(", left, f" {word} ", right, ")")
            case Pair(parts):
                self.commas("(", parts, ")")
            case Block():
                self.block(node)
            case If(condition, then, otherwise):
                opener, closer = "()" if then.value else ("", "")
                self.put(opener, "if ", condition, " ", then)
                if otherwise:
                    self.put(" else ", otherwise, closer)
            case Comprehension(name, over, body):
                self.put("[", body, f" for {name} in ", over, "]")
            case Call(name, arguments):
                self.commas(f"{name}(", arguments, ")")
            case Declare(demand, is_var, names, value):
                self.put(demand.prefix, "var " * is_var, pattern_text(names), " := ", value)
            case Assign(names, sign, value):
                self.put(pattern_text(names), f" {sign} ", value)
            case Update(name, index, sign, value):
                self.put(f"{name}[", index, f"] {sign} ", value)
            case For(name, over, body):
                self.put(f"for {name} in ", over, " ", body)
            case While(condition, body):
                self.put("while ", condition, " ", body)
            case Assert(condition):
                self.put("assert ", condition)
            case Input(name, element, length, default):
                self.put("input ", name, type_text(element, length), *([" := ", default] if default else []))
            case Source(name, length, path, blessing):
                self.put(f'{blessing} source {name}: f64[{length}] from "{path}"'.lstrip())
            case Parameter(demand, name, element, length, default):
                self.put(demand.prefix, name, type_text(element, length), *([" := ", default] if default else []))
            case Function(name, parameters, demand, body):
                self.commas(f"fn {name}(", parameters, f") -> {demand.word} := " if demand else ") := ")
                self.put(body)
            case Output(demand, names):
                self.commas(f"{demand.prefix}output ", names, "")


def write(program: Program) -> str:
    writer = Writer()
    for statement in program.statements:
        writer.put(statement)
        writer.lines.append("")
    return "\n".join(writer.lines)
