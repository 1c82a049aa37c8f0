"""Loops, branches and scopes. A body is traced once, whatever its bounds or condition."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from opbuild.model.tiling import MAX_BLOCK_DIM
from opbuild.sim.source import refusal, unsupported, variable_after_as
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.expressions import (
    BasicExpr,
    Expr,
    checked_dtype,
    integer_node,
    known,
    to_node,
)
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.pipe_order import watched
from opbuild.sim.tbe.tik.program import Branch, Jump, Loop, Statement
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family

_MOST_THREADS = 4


def _bound(value: object, name: str) -> Node:
    return integer_node(int(value) if isinstance(value, float) else value, name)


class Control(Family):
    @contextmanager
    def for_range(
        self,
        begint: object,
        endt: object,
        name: str = "i",
        thread_num: int = 1,
        thread_type: str = "whole",
        block_num: object = 1,
        dtype: str = "int32",
        for_type: str = "serial",
        subblock_num: int = 0,
        sub_dtype: str = "int32",
        enable_subblk: bool = False,
    ) -> Iterator[Expr]:
        tracer = self._tracer
        if enable_subblk:
            raise unsupported("for_range with enable_subblk")
        if thread_num not in range(_MOST_THREADS + 1):
            raise refusal("bad-argument", f"thread_num must be 0 to {_MOST_THREADS}: {thread_num}")
        begin, end = _bound(begint, "begint"), _bound(endt, "endt")
        first, last = nodes.value_of(begin), nodes.value_of(end)
        over_blocks = isinstance(block_num, BasicExpr) or known(block_num) != 1
        if over_blocks:
            self._check_block_loop(begin, end, integer_node(block_num, "block_num"), thread_num)
        # The index must be able to hold the bounds.
        wide = any(bound.dtype.endswith("64") for bound in (begin, end))
        index_dtype = "int64" if wide else checked_dtype(dtype)
        # Few authors name their loops.
        name = name if name != "i" else variable_after_as() or name
        loop = Loop(tracer.site(), name, tracer.new_slot(), index_dtype, begin, end, over_blocks)
        tracer.emit(loop)
        count = None if first is None or last is None else last - first
        copies = thread_num if count is None or count >= thread_num else 1
        dead = count is not None and count <= 0
        with tracer.nested(loop.body, dead=dead, loop=loop, copies=max(copies, 1)):
            tracer.scope.registers[loop.slot] = f"the loop index {name}"
            yield Expr(Node("register", index_dtype, (loop.slot,)))

    def _check_block_loop(self, begin: Node, end: Node, blocks: Node, thread_num: int) -> None:
        count = nodes.value_of(blocks)
        problem = None
        if nodes.value_of(begin) != 0 or (end != blocks and (count or -1) != nodes.value_of(end)):
            problem = "a loop over blocks must run from 0 to block_num"
        elif count is not None and not 1 <= count <= MAX_BLOCK_DIM:
            problem = f"block_num must be 1 to {MAX_BLOCK_DIM}, not {count}"
        elif thread_num > 1:
            problem = "a loop over blocks cannot have a thread_num above 1"
        elif any(loop.over_blocks for loop in self._tracer.scope.loops):
            problem = "loops over blocks cannot be nested"
        if problem:
            raise refusal("bad-argument", problem)

    @contextmanager
    def if_scope(self, cond: object) -> Iterator[None]:
        yield from self._arm(self._tracer.scope.body, cond, settled=False)

    @contextmanager
    def elif_scope(self, cond: object) -> Iterator[None]:
        branch, settled = self._open_branch("elif_scope")
        yield from self._arm(branch.otherwise, cond, settled)

    @contextmanager
    def else_scope(self) -> Iterator[None]:
        branch, settled = self._open_branch("else_scope")
        with self._tracer.nested(branch.otherwise, dead=settled):
            yield

    def _open_branch(self, name: str) -> tuple[Branch, bool]:
        scope = self._tracer.scope
        found, scope.open_branch = scope.open_branch, None
        if found is None:
            raise refusal("bad-argument", f"{name} must follow an if_scope or an elif_scope")
        return found

    def _arm(self, body: list[Statement], cond: object, settled: bool) -> Iterator[None]:
        tracer = self._tracer
        condition = nodes.truth(cond.element() if isinstance(cond, Tensor) else to_node(cond))
        branch = Branch(tracer.site(), condition)
        tracer.check_scopes(branch)
        body.append(branch)
        value = nodes.value_of(condition)
        with tracer.nested(branch.then, dead=settled or value == 0):
            yield
        tracer.scope.open_branch = branch, settled or value == 1

    @contextmanager
    def new_stmt_scope(self, disable_sync: bool = False) -> Iterator[None]:
        tracer = self._tracer
        if tracer.unsynchronised:
            raise refusal("bad-argument", "a scope with disable_sync cannot hold a new_stmt_scope")
        tracer.scope.open_branch = None
        site = tracer.site()
        body: list[Statement] = []
        tracer.unsynchronised = disable_sync
        try:
            with tracer.nested(body):
                yield
        finally:
            tracer.unsynchronised = False
        tracer.scope.body += watched(body, site) if disable_sync and not tracer.scope.dead else body

    @contextmanager
    def new_scope(self) -> Iterator[None]:
        """Only groups statements: what is declared inside lives on."""
        yield

    def tik_break(self) -> None:
        self._leave_iteration("break")

    def tik_continue(self) -> None:
        self._leave_iteration("continue")

    def tik_return(self) -> None:
        self._tracer.emit(Jump(self._tracer.site(), "return"))

    def _leave_iteration(self, kind: Literal["break", "continue"]) -> None:
        loops = self._tracer.scope.loops
        if not loops or loops[-1].over_blocks:
            raise refusal("bad-argument", f"tik_{kind} needs a for_range that is not over blocks")
        self._tracer.emit(Jump(self._tracer.site(), kind))
