"""Builds the message that says who waits for whom."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from opbuild.sim.machine.cores.waits import PolledBytes, Wait
from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.machine import Machine

_MOST_LISTED = 4


def who_waits(
    machine: Machine,
    polling: Mapping[int, Wait],
    at_barrier: Mapping[int, Site],
    barrier_name: str,
    unstarted: range,
) -> str:
    """For a finding at the machine's site. Every other core before `unstarted` has ended."""

    def line(site: Site) -> str:
        return machine.findings.mention(site, machine.site)

    ended = set(range(unstarted.start)).difference(polling, at_barrier)
    absent = _cores(sorted([*polling, *ended, *unstarted]))
    doing: defaultdict[str, list[int]] = defaultdict(list)
    for core, wait in sorted(polling.items()):
        what = _listed([_described(machine, polled) for polled in wait.polled], " and ")
        doing[f"at {line(wait.site)} for a change of {what}"].append(core)
    for core, site in sorted(at_barrier.items()):
        doing[f"in {barrier_name} at {line(site)} for {absent}"].append(core)

    parts = [_sentence(cores, "waits", "wait") + f" {what}" for what, cores in doing.items()]
    if len(parts) > _MOST_LISTED:
        others = sorted(core for cores in list(doing.values())[_MOST_LISTED:] for core in cores)
        parts[_MOST_LISTED:] = [_sentence(others, "waits too", "wait too")]
    if ended:
        parts.append(_sentence(sorted(ended), "has ended", "have ended"))
    if unstarted:
        chip = machine.chip
        reason = f"because {chip.name} runs only {chip.cores} blocks at a time"
        parts.append(f"{_cores(unstarted)} cannot start, {reason}")
    return "; ".join(parts)


def _described(machine: Machine, polled: PolledBytes) -> str:
    buffer, start, values = polled
    author = buffer.writes.last_author(start, machine.authors)
    text = f"bytes {start} to {start + len(values) - 1} of {buffer.name}"
    if author is None:
        return text
    line = machine.findings.mention(author.site, machine.site)
    return f"{text} (last written by core {author.core} at {line})"


def _sentence(cores: list[int], singular: str, plural: str) -> str:
    return f"{_cores(cores)} {singular if len(cores) == 1 else plural}"


def _cores(rising: Iterable[int]) -> str:
    spans: list[range] = []
    for core in rising:
        first = spans.pop().start if spans and spans[-1].stop == core else core
        spans.append(range(first, core + 1))
    texts = [f"{span[0]} to {span[-1]}" if len(span) > 1 else str(span[0]) for span in spans]
    return f"{'core' if sum(map(len, spans)) == 1 else 'cores'} {', '.join(texts)}"


def _listed(texts: list[str], separator: str) -> str:
    rest = [f"{len(texts) - _MOST_LISTED} more places"] if len(texts) > _MOST_LISTED else []
    return separator.join([*texts[:_MOST_LISTED], *rest])
