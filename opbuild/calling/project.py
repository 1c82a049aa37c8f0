"""The caller's side of a loaded project: its specs, its worker, and the calls in between."""

import os
import pickle
import threading
import time
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from opbuild.calling.call_worker import CallWorker
from opbuild.calling.messages import CallRequest, CallSignature, Forms, Reply
from opbuild.calling.results import report_for_caller
from opbuild.calling.runs import RunReport
from opbuild.calling.sources import SourceWatch
from opbuild.calling.specs import Declared, check_settings, read_operator
from opbuild.calling.tensors import SharedTensors
from opbuild.model.diagnostic import UserError
from opbuild.runtime.bounded import BoundedDict
from opbuild.runtime.failure import blame
from opbuild.sim import KernelError
from opbuild.spec.project import read_project
from opbuild.store.places import SETTINGS_FILES
from opbuild.workers.outcome import MEMORY_LIMIT_BYTES, Limits
from opbuild.workers.shared_blocks import pool

_MAX_ATTEMPTS = 3
_MAX_REMEMBERED_CALLS = 1024
# After these, the worker's memory cannot be trusted.
_DAMAGE = ("crash", "timeout")

_loaded_projects: "weakref.WeakSet[LoadedProject]" = weakref.WeakSet()


class LoadedProject:
    """Any thread may use it. Calls run one at a time."""

    def __init__(self, root: Path, soc: str | None, timeout_seconds: float) -> None:
        if timeout_seconds is None or not 0 < timeout_seconds <= 10**6:
            raise ValueError(f"timeout must be from 0 to 1e6 seconds, not {timeout_seconds}")
        check_settings(root, soc)
        self.root = root
        self._soc = soc
        machine_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        self._limits = Limits(float(timeout_seconds), max(MEMORY_LIMIT_BYTES, machine_bytes // 2))
        self._lock = threading.Lock()
        self._worker = CallWorker(root, self._limits)
        self._forget_sources()
        _loaded_projects.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has a worker of its own."""
        return LoadedProject, (self.root, self._soc, self._limits.seconds)

    def op_types(self) -> list[str]:
        return [op.type for op in read_project(self.root)[0].operators if op.prototype]

    def declared(self, op_type: str) -> Declared:
        """Raises AttributeError unless the project has this operator."""
        with self._lock:
            return self._declared(op_type)

    def output_forms(self, op_type: str, signature: CallSignature) -> Forms:
        """By inference alone, with -1 for a size that values decide. Raises KernelError."""
        with self._lock:
            declared, pickled = self._declared(op_type), pickle.dumps(tuple(signature))
            request = CallRequest(
                op_type,
                declared.soc,
                declared.project,
                pickled,
                pool.paths(),
                {},
                {},
                {},
                infers_only=True,
            )
            reply = self._ask(request, declared)
        if reply.wanted is None:
            raise KernelError(*reply.findings)
        return reply.wanted

    def run(
        self, op_type: str, positional: Sequence[Any], keywords: Mapping[str, Any]
    ) -> RunReport:
        with self._lock:
            for _ in range(_MAX_ATTEMPTS):
                if self._sources.have_changed():
                    self._forget_sources()
                if run := self._attempt(self._declared(op_type), positional, keywords):
                    return run
        raise UserError(f"the sources of {op_type} changed during each of {_MAX_ATTEMPTS} runs")

    def close(self) -> None:
        with self._lock:
            self._worker.stop()

    def _attempt(
        self, declared: Declared, positional: Sequence[Any], keywords: Mapping[str, Any]
    ) -> RunReport | None:
        """None if a source changed meanwhile, so that the result may mix old and new."""
        arguments = declared.parameters.bind(positional, keywords)
        signature = arguments.signature()
        op_type, pickled = declared.operator.type, pickle.dumps(tuple(signature))
        with SharedTensors() as shared:
            inputs = shared.copy_in(arguments.inputs, signature.inputs)
            # Only the worker can infer the outputs. What it said last time is most often right.
            forms: Forms | None = self._output_forms.get((op_type, pickled), {})
            is_repeat = True
            while forms is not None:
                outputs = shared.reserve(forms)
                request = CallRequest(
                    op_type=op_type,
                    soc=declared.soc,
                    project=declared.project,
                    signature=pickled,
                    block_paths=pool.paths(),
                    inputs=inputs,
                    output_forms=forms,
                    outputs=outputs,
                )
                reply = self._ask(request, declared)
                forms, is_repeat = reply.wanted, is_repeat and reply.is_repeat
            if not is_repeat and self._sources.were_used_and_changed():
                return None
            self._output_forms[op_type, pickled] = request.output_forms
            return report_for_caller(declared, arguments, signature, shared, request, reply)

    def _ask(self, request: CallRequest, declared: Declared) -> Reply:
        started_ns = time.time_ns()
        outcome = self._worker.perform(request)
        reply: Reply = outcome.value
        if outcome.failure is not None:
            finding = blame(outcome, self.root, declared.operator.location)
            reply = Reply(findings=(declared.with_source_name(finding),))
        self._sources.add(outcome.files_read, started_ns)
        if any(finding.code in _DAMAGE for finding in reply.findings):
            self._worker.stop()
        return reply._replace(printed=outcome.output + reply.printed) if outcome.output else reply

    def _declared(self, op_type: str) -> Declared:
        if op_type not in self._operators:
            started_ns = time.time_ns()
            self._operators[op_type], paths = read_operator(self.root, op_type, self._soc)
            self._sources.add(paths, started_ns)
        return self._operators[op_type]

    def _forget_sources(self) -> None:
        self._worker.stop()
        self._operators: dict[str, Declared] = {}
        self._output_forms: dict[tuple[str, bytes], Forms] = BoundedDict(_MAX_REMEMBERED_CALLS)
        self._sources = SourceWatch(self.root)
        self._sources.add(SETTINGS_FILES, time.time_ns())

    def leave_worker_to_parent(self) -> None:
        """For a forked process, in which the thread that held the lock may not exist."""
        self._lock = threading.Lock()
        self._worker.leave_to_parent()


def _after_fork() -> None:
    for project in _loaded_projects:
        project.leave_worker_to_parent()


os.register_at_fork(after_in_child=_after_fork)
