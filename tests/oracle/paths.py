"""The oracle's orders, classes and verdicts, found by walking every path of the graph in turn.

Nothing is remembered from one path to the next, so this takes exponential time and can be checked against
docs/classes.md sentence by sentence. A path goes round a loop again for as long as that could change its answer.
"""
from __future__ import annotations

from dataclasses import dataclass, field

from reads import Graph, graph_of
from syntax import Builtin, Class, Program
from values import Node, Role

MOST_STEPS = 300_000
ENDS = {Role.DECLARATION, Role.PARAMETER, Role.RESULT, Role.ASSERT, Role.OUTPUT}


class TooManyPaths(Exception):
    pass


@dataclass(frozen=True)
class Ending:
    asks: Class  # the strongest class on the path
    stops: bool
    passes_name: bool  # a declaration without a class


@dataclass
class Verdict:
    line: int
    codes: set[str]  # one, unless the values under the demand fail in different ways


@dataclass
class Answer:
    orders: dict[Node, Class] = field(default_factory=dict)
    classes: dict[Node, Class] = field(default_factory=dict)
    worldly: set[Node] = field(default_factory=set)
    verdicts: dict[tuple[int, str], Verdict] = field(default_factory=dict)  # by the demand's site and name
    is_healed: bool = False
    path_count: int = 0


def is_stop(node: Node) -> bool:
    return node.role == Role.OUTPUT or node.role == Role.DECLARATION and node.demand != Class.NONE


class Oracle:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.answer = Answer()
        self.disputed: set[Node] = set()
        self.steps = 0
        self.leads_on = self.on_paths()
        self.can_end = self.read_by({node for node in self.leads_on
                                     if is_stop(node) or self.leads_on.isdisjoint(node.readers)})

    def read_by(self, ends: set[Node]) -> set[Node]:
        found, waiting = set(ends), list(ends)
        while waiting:
            more = [read for read in waiting.pop().reads if read not in found]
            found.update(more)
            waiting += more
        return found

    def on_paths(self) -> set[Node]:
        """A path ends at a name or an assert, and not at a var that has another value in use."""
        ends = {node for node in self.graph.nodes if node.role in ENDS and (is_stop(node) or not node.is_var)}
        used = {node.name for node in self.read_by(ends) if node.is_var}
        return self.read_by(ends | {node for node in self.graph.nodes if node.is_var and node.name not in used})

    def step(self) -> None:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise TooManyPaths

    def endings(self, operation: Node) -> list[Ending]:
        found = []
        path: set[tuple[Node, Class]] = set()

        def walk(node: Node, strongest: Class, passes_name: bool) -> None:
            self.step()
            strongest = max(strongest, node.demand)
            has_come_round = (node, strongest) in path
            if has_come_round and node in self.can_end:
                return
            readers = [reader for reader in node.readers if reader in self.leads_on]
            if is_stop(node) or not readers or has_come_round:  # a loop with no way out is an unused name
                found.append(Ending(strongest, is_stop(node), passes_name))
                return
            path.add((node, strongest))
            for reader in readers:
                walk(reader, strongest, passes_name or node.role == Role.DECLARATION)
            path.remove((node, strongest))

        walk(operation, Class.NONE, False)
        self.answer.path_count += len(found)
        return found

    def choose_order(self, operation: Node) -> Class:
        assert isinstance(operation.site, Builtin)
        if operation.site.is_dialled:
            return Class.EXACT
        endings = self.endings(operation)
        counted = [ending for ending in endings if ending.stops] or [ending for ending in endings if ending.asks]
        asked = {ending.asks or Class.APPROX for ending in counted}
        if len(asked) > 1:
            self.disputed.add(operation)
        order = asked.pop() if len(asked) == 1 else Class.APPROX
        self.answer.is_healed |= order > Class.APPROX and any(ending.passes_name for ending in counted)
        return order

    def reach(self, origin: Node, barriers: set[Node]) -> set[Node]:
        """All that read `origin` by some path that passes no barrier, though it may end at one."""
        reached, waiting = {origin}, [origin]
        while waiting:
            for reader in waiting.pop().readers:
                if reader not in reached and reader not in barriers:
                    waiting.append(reader)
                reached.add(reader)
        return reached

    def contribution(self, origin: Node) -> Class:
        return Class.APPROX if origin.role == Role.WORKERS else self.answer.orders.get(origin, Class.EXACT)

    def offends(self, origin: Node, node: Node) -> bool:
        return node.demand >= Class.REPLAY if origin.role == Role.WORLD else node.demand > self.contribution(origin)

    def code(self, faults: list[Node]) -> str:
        roles = {fault.role for fault in faults}
        if Role.WORLD in roles:
            return "ungrounded"
        return "escape" if Role.WORKERS not in roles and self.disputed.intersection(faults) else "poison"

    def solve(self) -> Answer:
        nodes, answer = self.graph.nodes, self.answer
        answer.orders = {node: self.choose_order(node) for node in nodes if node.role == Role.OPERATION}
        origins = [node for node in nodes if node.role in (Role.OPERATION, Role.WORKERS, Role.WORLD)]

        answer.classes = dict.fromkeys(nodes, Class.EXACT)
        for origin in origins:
            for node in self.reach(origin, set()):
                answer.classes[node] = min(answer.classes[node], self.contribution(origin))
                if origin.role == Role.WORLD:
                    answer.worldly.add(node)

        # A fault is reported at the first demand on each path that it offends, and no path is followed past a report.
        # Trees come last, since they pass a `replay` that only something worse may get reported.
        faults: dict[Node, list[Node]] = {}
        for origin in sorted(origins, key=lambda origin: self.contribution(origin) == Class.REPLAY):
            offended = {node for node in nodes if node.demand and self.offends(origin, node)}
            for node in self.reach(origin, offended | faults.keys()) & offended:
                faults.setdefault(node, []).append(origin)
        for node, causes in faults.items():
            assert node.site
            verdict = answer.verdicts.setdefault((id(node.site), node.name), Verdict(node.site.line, set()))
            verdict.codes.add(self.code(causes))
        return answer


def judge(program: Program, is_cautious: bool = False) -> Answer:
    """The program must have been written out, so that its nodes have their lines."""
    graph = graph_of(program, is_cautious)
    answer = Oracle(graph).solve()
    for trial in graph.trials:
        for site, verdict in Oracle(trial).solve().verdicts.items():
            answer.verdicts.setdefault(site, verdict).codes.update(verdict.codes)
    return answer
