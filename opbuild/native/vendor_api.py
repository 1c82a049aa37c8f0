"""Tells a compile error that is the author's from a name of the vendor's that is not modelled."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from opbuild.model.diagnostic import Finding
from opbuild.model.releases import Number, choose_release_hint, release_name, release_of
from opbuild.native.missing_names import MissingName, missing_header, missing_name
from opbuild.native.name_lists import Arrival, NameList

_COMMENT_OR_WORD = re.compile(r'//.*|"[^"\n]*"|(\w+)')


@dataclass(frozen=True)
class VendorApi:
    """The vendor's headers for one kind of code, and the stand-ins for them."""

    names: NameList
    # Folders of the vendor's whose headers `names` does not list.
    unlisted_folders: tuple[str, ...]
    stand_in_folders: tuple[Path, ...]
    generated_stand_in: str = ""
    # `names` leaves out those that end like this.
    internal_suffix: str | None = None

    @cached_property
    def modelled_words(self) -> frozenset[str]:
        headers = (file for folder in self.stand_in_folders for file in folder.rglob("*.h"))
        texts = (self.generated_stand_in, *(header.read_text() for header in headers))
        return frozenset(word for text in texts for word in _words(text))

    def judged(self, errors: Sequence[Finding], cann: Number, root: Path) -> tuple[Finding, ...]:
        """The author's mistakes if there are any, or else one `unsupported`.

        A name that is not modelled causes further errors, so few that follow it can be believed.
        """
        findings = [self._judged(error, cann, root) for error in errors]
        unmodelled = next((each for each in findings if each.code == "unsupported"), None)
        if unmodelled is None:
            return tuple(findings)
        position = findings.index(unmodelled)
        place = unmodelled.file, unmodelled.line
        earlier = [each for each in findings[:position] if (each.file, each.line) != place]
        later = [
            finding
            for error, finding in zip(errors[position:], findings[position:], strict=True)
            if finding.code != "unsupported" and self._names_no_member_of_namespace(error)
        ]
        return (*earlier, *later) or (unmodelled,)

    def _judged(self, error: Finding, cann: Number, root: Path) -> Finding:
        if error.code != "compile-error":
            return error
        if header := missing_header(error.message):
            return self._judged_header(error, header, cann)
        missing = missing_name(error.message)
        if missing and self.internal_suffix and missing.name.endswith(self.internal_suffix):
            return not_modelled(error, missing.name)
        if missing and (arrival := self._arrival(missing)):
            is_modelled = missing.name in self.modelled_words
            if arrival.is_missing_in(cann) or (is_modelled and cann < arrival.first_with):
                return too_early(error, missing.name, arrival, cann)
            # A modelled name that is not found lacks its namespace or its header.
            if not is_modelled or self._class_headings(missing.scope):
                return not_modelled(error, missing.name)
        # The compiler may speak only of the arguments of a macro that it does not know.
        for word in _words(_source_line(root, error)):
            arrival = self.names.under("macros").get(word)
            if arrival and not arrival.is_missing_in(cann) and word not in self.modelled_words:
                return not_modelled(error, word)
        return error

    def _judged_header(self, error: Finding, header: str, cann: Number) -> Finding:
        arrival = self.names.under("headers").get(header)
        if arrival and arrival.is_missing_in(cann):
            return too_early(error, header, arrival, cann)
        if arrival or header.startswith(tuple(f"{each}/" for each in self.unlisted_folders)):
            return not_modelled(error, f"the vendor's header {header}")
        if header.startswith("nlohmann/"):
            hint = "install nlohmann-json3-dev, or name its folder under `compile.include`"
            return replace(error, message=f"{error.message}; {hint}")
        return error

    def _arrival(self, missing: MissingName) -> Arrival | None:
        arrivals = (self.names.under(each).get(missing.name) for each in self._headings(missing))
        return min(filter(None, arrivals), default=None)

    def _headings(self, missing: MissingName) -> list[str]:
        """Where the vendor's compiler would have looked."""
        if missing.scope is None:
            namespaces = [each for each in self.names.headings if each.startswith("namespace")]
            return [*namespaces, "macros", "inherited"]
        if (namespace := f"namespace {missing.scope}") in self.names.headings:
            return [namespace, "macros"]
        # A class of the author's may derive from one of the vendor's.
        return self._class_headings(missing.scope) or ["inherited"]

    def _class_headings(self, scope: str | None) -> list[str]:
        """A stand-in may lie in another namespace than the vendor's class."""
        if scope is None:
            return []
        if (exact := f"class {scope}") in self.names.headings:
            return [exact]
        name = scope.rpartition("::")[2]
        classes = (each for each in self.names.headings if each.startswith("class "))
        return [each for each in classes if each.endswith((f" {name}", f"::{name}"))]

    def _names_no_member_of_namespace(self, error: Finding) -> bool:
        """An inner namespace may be only the compiler's guess at one that it does not know."""
        missing = missing_name(error.message)
        scope = (missing and missing.scope) or "::"
        return "::" not in scope and f"namespace {scope}" in self.names.headings


def not_modelled(error: Finding, what: str) -> Finding:
    return replace(error, code="unsupported", message=f"{what} is not modelled")


def too_early(error: Finding, what: str, arrival: Arrival, cann: Number) -> Finding:
    hint = choose_release_hint(release_of(arrival.first_with))
    return replace(error, message=f"CANN {release_name(cann)} has no {what}: {hint}")


def _words(code: str) -> Iterable[str]:
    return filter(None, _COMMENT_OR_WORD.findall(code))


def _source_line(root: Path, error: Finding) -> str:
    file = root / error.file
    lines = file.read_bytes().splitlines() if file.is_file() else []
    return b"".join(lines[error.line - 1 : error.line]).decode(errors="replace")
