"""Looks into authors' source files without running them."""

import ast
import io
import os.path
import re
import tokenize
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from opbuild.model.compile_options import CompileOptions, levels_outside
from opbuild.model.diagnostic import Location
from opbuild.spec.reading import Reading, project_path

_CPP_COMMENT_OR_STRING = re.compile(rb'//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"', re.DOTALL)
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)[">]', re.MULTILINE)
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_NO_OPTIONS = CompileOptions()


class Comment(NamedTuple):
    location: Location
    text: str
    # Whether no code stands before it on its line.
    is_alone: bool


class Sources:
    """Parses each file once, however many kernels and SoCs name it."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._modules: dict[str, ast.Module | None] = {}
        self._named: dict[tuple[str, str], bool] = {}

    def python(self, file: str) -> ast.Module | None:
        if file not in self._modules:
            self._modules[file] = self._parse(file) if self.reading.exists(file) else None
        return self._modules[file]

    def cpp(self, file: str) -> bytes:
        """The source with its comments blanked. Bytes, since comments are often GBK."""
        content = self.reading.read_bytes(file) if self.reading.exists(file) else None
        return _without_comments(content or b"")

    def names(self, file: str, name: str) -> bool:
        """Whether the code has this identifier, outside its comments."""
        if (file, name) not in self._named:
            self._named[file, name] = self._search(file, name)
        return self._named[file, name]

    def _search(self, file: str, name: str) -> bool:
        content = self.reading.read_bytes(file) if self.reading.exists(file) else None
        if content is None or name.encode() not in content:
            return False
        if not file.endswith(".py"):
            return re.search(rb"\b%b\b" % name.encode(), self.cpp(file)) is not None
        module = self.python(file)
        nodes = ast.walk(module) if module else ()
        return any(isinstance(node, ast.Attribute) and node.attr == name for node in nodes)

    def comments(self, file: str, containing: bytes) -> Iterator[Comment]:
        """Few files have the bytes `containing`, and the others are not looked into."""
        content = self.reading.read_bytes(file) if self.reading.exists(file) else None
        if content is None or containing not in content:
            return
        if not file.endswith(".py"):
            yield from _cpp_comments(file, content)
        elif self.python(file) is not None:
            yield from _python_comments(file, content)

    def helpers_of(
        self, kernel_file: str, listed: Iterable[str] = (), options: CompileOptions = _NO_OPTIONS
    ) -> set[str]:
        """The `listed` files, and all that they or the kernel import or include, at any depth."""
        folder = os.path.dirname(kernel_file)
        includes = partial(self._includes, include=options.include, bound=dict(options.headers))
        candidates = self._imports if kernel_file.endswith(".py") else includes
        found = {kernel_file, *listed}
        pending = sorted(found)
        while pending:
            for file in candidates(pending.pop(), folder):
                if file not in found and self.reading.exists(file):
                    found.add(file)
                    pending.append(file)
        return found - {kernel_file}

    def _includes(
        self, file: str, kernel_folder: str, include: Sequence[str], bound: Mapping[str, str]
    ) -> Iterator[str]:
        source = self.cpp(file)
        for match in _INCLUDE.finditer(source):
            name = os.fsdecode(match[1])
            yield from [bound[name]] if name in bound else []
            for folder in (os.path.dirname(file), kernel_folder, *include):
                problem = self._why_not_shipped(folder, name)
                if any(map(levels_outside, include)):
                    problem = problem or self._why_parted(folder, name)
                if problem:
                    at = Location(file, source.count(b"\n", 0, match.start()) + 1)
                    self.reading.report("file-outside", at, *problem)
                    break
                yield project_path(folder, name)

    def _why_not_shipped(self, folder: str, name: str) -> tuple[str, str] | None:
        """A message and a hint, if the package cannot hold the header that the compiler finds."""
        if os.path.isabs(name) and self.reading.exists(name):
            message = f"{name} is an absolute path, so the installed kernel would not find it"
            return message, "keep the header in the project, and include it by a relative path"
        if ".." not in name:
            return None
        # The compiler follows a link first, and then goes up from where the link leads.
        root, in_project = os.path.realpath(self.reading.root), project_path(folder, name)
        found = os.path.realpath(os.path.join(root, folder, name))
        is_same = found == os.path.realpath(os.path.join(root, in_project))
        if is_same or not self.reading.exists(os.path.relpath(found, root)):
            return None
        self.reading.files.add(in_project)
        message = f"a symbolic link leads this to {found}, but the package needs {in_project}"
        return message, f"make {in_project}, or its folder, a link to that place too"

    def _why_parted(self, folder: str, name: str) -> tuple[str, str] | None:
        """A package keeps what lies outside the project apart from the rest."""
        found = project_path(folder, name)
        if levels_outside(found) == levels_outside(folder) or not self.reading.exists(found):
            return None
        message = f"this path leaves the project, so in the package it would not lead to {found}"
        return message, "list the header's folder under `compile.include`, and name it from there"

    def _imports(self, file: str, kernel_folder: str) -> Iterator[str]:
        module = self.python(file) if file.endswith(".py") else None
        for statement in ast.walk(module) if module else ():
            if isinstance(statement, ast.Import):
                for alias in statement.names:
                    yield from _module_files(kernel_folder, alias.name)
            elif isinstance(statement, ast.ImportFrom):
                folder = kernel_folder
                if statement.level:
                    folder = project_path(file, "../" * statement.level)
                for alias in statement.names:
                    yield from _module_files(folder, f"{statement.module or ''}.{alias.name}")
            elif isinstance(statement, ast.Call):
                yield from self._imported_by_call(file, statement)

    def _imported_by_call(self, file: str, call: ast.Call) -> Iterator[str]:
        """Once installed, `import_module` finds a helper only by a relative name."""
        function = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
        name = getattr(call.args[0], "value", None) if call.args else None
        if function != "import_module" or not isinstance(name, str) or not name.isprintable():
            return
        files = list(_module_files(os.path.dirname(file), name))
        if name.startswith("."):
            yield from files
        elif any(map(self.reading.exists, files)):
            at = Location(file, call.lineno, call.col_offset + 1)
            message = f"once the kernel is installed, this will not find '{name}'"
            hint = f'write `import {name}`, or import_module(".{name}", __package__)'
            self.reading.report("helper-import", at, message, hint)

    def _parse(self, file: str) -> ast.Module | None:
        content = self.reading.read_bytes(file)
        if content is None:
            return None
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(content, file)
                # Some mistakes, such as `return` outside a function, show only here.
                compile(module, file, "exec", dont_inherit=True)
        except SyntaxError as error:
            at, message = Location(file, error.lineno or 1, max(error.offset or 1, 1)), error.msg
        except (ValueError, RecursionError, MemoryError) as error:
            at, message = Location(file), str(error)
        else:
            return module
        self.reading.report("syntax", at, message, "the file must be valid Python 3 in UTF-8")
        return None


def _python_comments(file: str, content: bytes) -> Iterator[Comment]:
    # Python takes a comment in any encoding, but its `tokenize` module does not.
    lines = io.StringIO(content.decode("utf-8-sig", "replace"), newline=None)
    for token in tokenize.generate_tokens(lines.readline):
        if token.type == tokenize.COMMENT:
            line, column = token.start
            is_alone = not token.line[:column].strip()
            yield Comment(Location(file, line, column + 1), token.string, is_alone)


def _cpp_comments(file: str, content: bytes) -> Iterator[Comment]:
    code = _without_comments(content).split(b"\n")
    line, counted_to = 1, 0
    for match in _CPP_COMMENT_OR_STRING.finditer(content):
        if match[0].startswith(b'"'):
            continue
        line += content.count(b"\n", counted_to, match.start())
        counted_to = match.start()
        yield Comment(
            Location(file, line), match[0].decode(errors="replace"), code[line - 1].isspace()
        )


@lru_cache(maxsize=512)
def _without_comments(content: bytes) -> bytes:
    """Many operators of a repository include the same headers."""
    return _CPP_COMMENT_OR_STRING.sub(_blank_comment, content)


def _blank_comment(match: re.Match[bytes]) -> bytes:
    text = match[0]
    return text if text.startswith(b'"') else text.translate(_BLANKS)


def _module_files(folder: str, dotted_name: str) -> Iterator[str]:
    for part in filter(None, dotted_name.split(".")):
        folder = os.path.join(folder, part)
        yield f"{folder}.py"
        yield os.path.join(folder, "__init__.py")
