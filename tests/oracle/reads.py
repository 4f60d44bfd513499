"""The oracle's graph of which value reads which, built from the generator's tree by the rules of docs/classes.md.

It runs the program on nodes in place of numbers. A scalar is one node, an array is a node and another for its length,
and a tuple is a list. Calls are expanded, and a loop's body is run once and tied back to its start.
"""
from __future__ import annotations

from typing import Callable

from syntax import (Assert, Assign, Block, Builtin, Call, Class, Comprehension, Declare, Expr, For, Function, If, Input,
                    Literal, Logic, Name, Output, Pair, Program, Source, Statement, Syntax, Update, While, descendants)
from values import (Course, Either, Node, Role, Single, Value, length_of, lengths_of, like, parts_of, sources_of,
                    spelling_of, steady_lengths)

ELEMENTWISE = {"+", "-", "*", "%", "<", ">=", "==", "abs", "negate", "not", "f64", "near one", "last bits", "select",
               "reverse"}


def matched(names: list[str], value: Value) -> list[Value]:
    return [value] if len(names) == 1 else list(parts_of(value))


def place_of(argument: Expr) -> Expr:
    """An error about an argument that is a block points at the block's value."""
    return place_of(argument.value) if isinstance(argument, Block) and argument.value else argument


class Graph:
    def __init__(self, required: Class, is_cautious: bool) -> None:
        self.required = required
        self.is_cautious = is_cautious
        self.nodes: list[Node] = []
        self.values: dict[str, Value] = {}
        self.vars: dict[str, Declare] = {}
        self.functions: dict[str, Function] = {}
        self.outputs: list[Output] = []
        self.trials: list[Graph] = []

    def add(self, node: Node, *reads: Node) -> Node:
        self.nodes.append(node)
        return node.read(*reads)

    def plain(self, *reads: Node) -> Node:
        return self.add(Node(), *reads)

    def array(self, length: Node, *reads: Node) -> Single:
        return Single(self.plain(length, *reads), length)

    def shared(self, lengths: list[Node]) -> Node:
        return self.plain(*lengths).spelt(lengths[0].spelling)

    def computed(self, name: str, *reads: Node) -> Node:
        return self.plain(*reads).spelt(spelling_of(name, *(read.spelling for read in reads)))

    def named(self, value: Value, role: Role, name: str, demand: Class = Class.NONE,
              site: Syntax | None = None) -> Value:
        is_var, parts = name in self.vars and role == Role.DECLARATION, []
        for part in parts_of(value):
            node, length = self.add(Node(role, site, name, demand, False, is_var), part.node), None
            if part.length:
                length = self.add(Node(role, site, name, demand, True, is_var), part.length).spelt(part.length.spelling)
                node.read(length)
            parts.append(Single(node.spelt(part.node.spelling), length))
        return like(value, parts)

    def bind(self, name: str, value: Value) -> None:
        """Gives a name without a class its value, or a var its next one."""
        var = self.vars.get(name)
        self.values[name] = self.named(value, Role.DECLARATION, name, var.demand if var else Class.NONE, var)

    def bind_length(self, name: str, length: Node) -> None:
        self.values[name] = Single(length)

    def choice(self, condition: Node, first: Value, second: Value) -> Value:
        """The condition decides a length unless both sides have the same one."""
        parts = []
        for one, other in zip(parts_of(first), parts_of(second), strict=True):
            reads, lengths = (condition, one.node, other.node), lengths_of([one, other])
            if not lengths:
                parts.append(Single(self.plain(*reads)))
            elif lengths[0].spelling == lengths[1].spelling and not self.is_cautious:
                parts.append(self.array(self.shared(lengths), *reads))
            else:
                either = Either(condition, [length.spelling for length in lengths])
                parts.append(self.array(self.plain(condition, *lengths).spelt(either), *reads))
        return like(first, parts)

    # Expressions

    def single(self, expr: Expr) -> Single:
        value = self.value(expr)
        assert isinstance(value, Single)
        return value

    def value(self, expr: Expr) -> Value:
        match expr:
            case Literal(text):
                return Single(self.plain().spelt(int(text) if text.lstrip("-").isdigit() else text))
            case Name(name):
                return self.values[name]
            case Builtin(_, operands):
                return self.builtin(expr, [self.single(operand) for operand in operands])
            case Pair(parts):
                return [self.single(part) for part in parts]
            case Logic(_, left, right):
                first = self.single(left)
                return self.branch([right], first.node, lambda: self.value(right), lambda: first)
            case If(condition, then, otherwise):
                other = otherwise or Block([])
                return self.branch([then, other], self.single(condition).node,
                                   lambda: self.value(then), lambda: self.value(other))
            case Block(statements, result):
                outer = set(self.values)
                for statement in statements:
                    self.run(statement)
                value = self.value(result) if result else []
                self.values = {name: self.values[name] for name in self.values if name in outer}
                return value
            case Comprehension(name, over, body):
                walked = self.single(over)
                self.values[name] = Single(walked.node)
                return self.array(length_of(walked), self.single(body).node)
            case Call(name, arguments):
                return self.call(self.functions[name], [self.value(argument) for argument in arguments], arguments)
        raise AssertionError(expr)

    def builtin(self, call: Builtin, operands: list[Single]) -> Single:
        reads = [operand.node for operand in operands]
        match call.name:
            case "sum" | "prod" | "mean" | "dot" | "norm":
                return Single(self.add(Node(Role.OPERATION, call), *reads))
            case "variance" | "std":
                mean = self.add(Node(Role.OPERATION, call), *reads)
                return Single(self.add(Node(Role.OPERATION, call), mean, *reads))
            case "column sums":
                return self.array(self.shared(lengths_of(operands)), self.add(Node(Role.OPERATION, call), *reads))
            case "workers":
                return Single(self.add(Node(Role.WORKERS)))
            case "clock" | "entropy":
                return Single(self.add(Node(Role.WORLD)))
            case "len":
                return Single(length_of(operands[0]))
            case "max" | "argmin" | "integer sum" | "any above" | "index":
                return Single(self.plain(*reads))
            case "range":
                return self.array(self.computed("range", *reads))
            case "ones":
                return self.array(reads[0])
            case "head" | "full":
                return self.array(reads[1], *reads)
            case "tail":
                return self.array(self.computed("-", length_of(operands[0]), reads[1]), *reads)
            case "gather":
                return self.array(length_of(operands[1]), *reads)
            case "array":
                return self.array(self.plain().spelt(len(reads)), *reads)
            case "concat":
                return self.array(self.computed("+", *lengths_of(operands)), *reads)
        assert call.name in ELEMENTWISE, call.name
        lengths = lengths_of(operands)
        return self.array(self.shared(lengths), *reads) if lengths else Single(self.computed(call.name, *reads))

    def call(self, function: Function, arguments: list[Value], sites: list[Expr]) -> Value:
        outer = dict(self.values)
        spread: list[Node] = []  # the lengths of arrays that were passed for scalars
        for position, parameter in enumerate(function.parameters):
            if position < len(arguments):
                value, site = arguments[position], place_of(sites[position])
            else:
                assert parameter.default
                value, site = self.value(parameter.default), parameter.default
            value = self.named(value, Role.PARAMETER, parameter.name, parameter.demand, site)
            if isinstance(value, Single) and value.length and parameter.length:
                self.bind_length(parameter.length, value.length)
            elif isinstance(value, Single) and value.length and parameter.element:
                spread.append(value.length)
                value = Single(value.node)
            self.values[parameter.name] = value
        result = self.value(function.body)
        if spread:
            assert isinstance(result, Single)
            result = self.array(self.shared(spread), result.node)
        self.values = outer
        if not function.demand:
            return result
        return self.named(result, Role.RESULT, function.name, function.demand, function.body)

    # Control

    def assigned_in(self, *code: Syntax) -> dict[str, bool]:
        """The outer vars that the code assigns, and whether it ever assigns each one whole."""
        assigned: dict[str, bool] = {}
        for node in (node for root in code for node in descendants(root)):
            if isinstance(node, Assign):
                assigned.update(dict.fromkeys(node.names, True))
            elif isinstance(node, Update):
                assigned.setdefault(node.name, False)
        return {name: is_whole for name, is_whole in assigned.items() if name in self.values}

    def branch(self, arms: list[Expr], condition: Node, then: Callable[[], Value],
               otherwise: Callable[[], Value]) -> Value:
        assigned, before = self.assigned_in(*arms), dict(self.values)
        first = then()
        after_first, self.values = self.values, before
        second = otherwise()
        for name in assigned:
            self.bind(name, self.choice(condition, after_first[name], self.values[name]))
        return self.choice(condition, first, second)

    def loop(self, control: Node | Expr, body: Block) -> None:
        """`control` is the count of a `for`, or the condition of a `while`, which is part of each turn."""
        turn: list[Expr] = [body] if isinstance(control, Node) else [control, body]
        assigned, before, starts = self.assigned_in(*turn), dict(self.values), {}
        for name, is_whole in assigned.items():
            starts[name] = [self.carried(part, is_whole) for part in parts_of(before[name])]
            self.bind(name, like(before[name], starts[name]))
        bound = control if isinstance(control, Node) else self.single(control).node
        leaving = dict(self.values)
        self.value(body)

        courses = {name: [Course(*parts) for parts in zip(parts_of(before[name]), starts[name],
                                                          parts_of(leaving[name]), parts_of(self.values[name]))]
                   for name in assigned}
        steady = steady_lengths([course for name in assigned for course in courses[name] if course.start.length])
        self.values = leaving
        for name in assigned:
            self.bind(name, like(before[name], [self.tie(course, bound, course in steady) for course in courses[name]]))

    def carried(self, initial: Single, may_resize: bool) -> Single:
        if not initial.length:
            return Single(self.plain(initial.node))
        return self.array(self.plain(initial.length) if may_resize else self.shared([initial.length]), initial.node)

    def tie(self, course: Course, bound: Node, is_steady: bool) -> Single:
        """Carries a value round to its own start, and gives what it is after the loop."""
        course.start.node.read(course.end.node, bound)
        if not course.start.length:
            return Single(self.plain(course.leaving.node, bound))
        end, leaving, spelling = length_of(course.end), length_of(course.leaving), length_of(course.before).spelling
        if is_steady:
            course.start.length.read(*sources_of(end, spelling))
            length = self.plain(*sources_of(leaving, spelling)).spelt(spelling)
            supposed = course.start.length.spelling
            for node in self.nodes:
                if node.spelling == supposed:
                    node.spelling = spelling
        else:
            course.start.length.read(end, bound)
            length = self.plain(leaving, bound)
        return self.array(length, course.leaving.node, bound)

    # Statements

    def run(self, statement: Statement) -> None:
        match statement:
            case Declare(demand, is_var, names, expr):
                value = self.value(expr)
                for name, part in zip(names, matched(names, value)):
                    if is_var and name != "_":
                        self.vars[name] = statement
                    self.values[name] = self.named(part, Role.DECLARATION, name, demand, statement)
            case Assign(names, "=", expr):
                value = self.value(expr)
                for name, part in zip(names, matched(names, value)):
                    self.bind(name, part)
            case Assign([name], sign, expr):
                self.bind(name, self.value(Builtin(sign[0], [Name(name), expr])))
            case Update(name, index, sign, expr):
                reads = [self.single(index).node]
                if sign != "=":
                    reads.append(self.single(Name(name)).node)
                reads.append(self.single(expr).node)
                old = self.single(Name(name))
                self.bind(name, self.array(length_of(old), old.node, *reads))
            case For(name, over, body):
                walked = self.single(over)
                self.values[name] = Single(walked.node)
                self.loop(length_of(walked), body)
            case While(condition, body):
                self.loop(condition, body)
            case If():
                self.value(statement)
            case Assert(condition):
                self.add(Node(Role.ASSERT, statement, demand=self.required), self.single(condition).node)
            case Input():
                self.input(statement)
            case Source(name, length, _, blessing):
                given = self.array(self.add(Node(Role.PLAIN if blessing else Role.WORLD)))
                self.bind_length(length, length_of(given))
                self.bind(name, given)
            case Function(name, parameters):
                self.functions[name] = statement
                if all(parameter.element not in (None, "T") for parameter in parameters):
                    self.trials.append(self.trial(statement))
            case Output():
                self.outputs.append(statement)

    def input(self, declared: Input) -> None:
        """A default is a branch, taken if the input is not given."""
        value: Value = self.array(self.plain()) if declared.length else Single(self.plain())
        if declared.default:
            default, given = declared.default, value
            value = self.branch([default], self.plain(), lambda: self.value(default), lambda: given)
        assert isinstance(value, Single)
        if declared.length and declared.length in self.values:
            required = self.single(Name(declared.length)).node
            value = self.array(self.shared([required, length_of(value)]), value.node)
        elif declared.length:
            self.bind_length(declared.length, length_of(value))
        self.bind(declared.name, value)

    def trial(self, function: Function) -> Graph:
        """The function on its own, with exact arguments and captures, and its result as an output."""
        trial = Graph(Class.NONE, self.is_cautious)
        trial.functions = self.functions

        def capture(part: Single) -> Single:
            length = part.length and trial.plain().spelt(part.length.spelling)
            return Single(trial.plain().spelt(part.node.spelling), length)

        for name, value in self.values.items():
            trial.values[name] = like(value, [capture(part) for part in parts_of(value)])
        arguments: list[Value] = [trial.array(trial.plain()) if parameter.length else Single(trial.plain())
                                  for parameter in function.parameters]
        result = trial.call(function, arguments, [Name(parameter.name) for parameter in function.parameters])
        trial.named(result, Role.OUTPUT, function.name)
        return trial


def graph_of(program: Program, is_cautious: bool) -> Graph:
    """If `is_cautious`, the condition of a branch decides its lengths even where both sides have the same."""
    graph = Graph(program.required, is_cautious)
    for statement in program.statements:
        graph.run(statement)
    for output in graph.outputs:
        for name in output.names:
            graph.named(graph.values[name.name], Role.OUTPUT, name.name, max(output.demand, program.required), name)
    return graph
