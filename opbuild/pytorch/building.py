"""Builds one library: the device "npu", the AscendCL stand-in, and the project's binding."""

import glob
import re
import sysconfig
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from opbuild.model.compile_options import CompileOptions
from opbuild.model.diagnostic import UserError
from opbuild.model.project import Settings
from opbuild.model.soc import Chip
from opbuild.native.cache import IN_PROCESS_FLAGS, Built, compile_all, compile_cache
from opbuild.native.compile_errors import CompileError
from opbuild.programs import stand_ins
from opbuild.programs.building import Program
from opbuild.programs.direct_kernels import HEADER_NAME, launch_definitions
from opbuild.programs.operators import ProjectOperators
from opbuild.pytorch.binding import MAIN_FILE, generate_binding, package_name
from opbuild.pytorch.gaps import Gaps
from opbuild.runtime.failure import error_at
from opbuild.sim import KernelError, Unsupported
from opbuild.sim.ascendc import KernelSource
from opbuild.sim.ascendc.compile.program_kernels import ProgramKernels

_FOLDER = Path(__file__).resolve().parent
# Bindings look up the aclnn functions by name, in the library that has this name.
_EXPORTED = ("-fvisibility=default", "-fno-visibility-inlines-hidden")
_NAME = "libopapi.so"
_FLAGS = ("-std=gnu++20", *IN_PROCESS_FLAGS, *_EXPORTED, "-fpermissive")
_COPIES = ("aclrtMemcpy", "aclrtMemcpyAsync", "aclrtMemset", "aclrtMemsetAsync")
_OWN_HEADER = "#include <opbuild/torch_npu.h>\n"
_TORCH_NPU_HEADER = re.compile(r'#\s*include\s*[<"](torch_npu/[\w/]+\.h)[>"]')
_ACLNN_NAME = re.compile(r"\b(aclnn[A-Z]\w*?)(?:GetWorkspaceSize)?\b")
_CODE_SUFFIXES = (".h", ".hpp", ".cpp", ".cc")


class LibraryBuild:
    """Raises KernelError or Unsupported."""

    def __init__(
        self, root: Path, settings: Settings, chip: Chip, operators: ProjectOperators
    ) -> None:
        self.gaps = Gaps()
        self._root = root
        self._settings = settings
        self._chip = chip
        self._operators = operators
        self._cache = compile_cache(root)
        if settings.torch_binding.files:
            self._options = settings.compile.host.then(settings.torch_binding.compile)
            self._files = self._binding_files()
            self.stands_for = settings.torch_binding.stands_for
        else:
            folder = self._cache.generated_folder(generate_binding(root).files)
            self._options = CompileOptions()
            self._files = [str(folder / MAIN_FILE)]
            self.stands_for = (package_name(settings),)
        torch = find_spec("torch")
        if torch is None or torch.origin is None:
            raise UserError("PyTorch is not installed; install opbuild[torch]")
        self._torch = Path(torch.origin).parent
        python = sysconfig.get_path("include")
        folders = (self._torch / "include", self._torch / "include/torch/csrc/api/include", python)
        self._flags = (*_FLAGS, *(f"-isystem{folder}" for folder in folders))

    def program(self) -> Program:
        cache = self._cache
        try:
            objects, aclnn = self._host_objects()
            runtime = stand_ins.runtime(cache, *_EXPORTED)
            kernels = ProgramKernels(cache, self._launching_kernels(), self._chip)
            kernels.others = [stand_ins.runtime(cache)]
            objects += (*kernels.objects, runtime, stand_ins.no_kernels(cache))
            library = self._link(objects, aclnn)
        except CompileError as error:
            raise KernelError(*error.findings) from None
        return Program(library, "opbuild.yaml", kernels)

    def _binding_files(self) -> list[str]:
        files = []
        for pattern, location in self._settings.torch_binding.files:
            if not (found := glob.glob(pattern, root_dir=self._root, recursive=True)):
                raise KernelError(error_at("missing-file", location, f"there is no file {pattern}"))
            files += sorted(found)
        return list(dict.fromkeys(files))

    def _host_objects(self) -> tuple[list[Built], set[str]]:
        """Also gives the aclnn functions that the binding names and the project has not."""
        cache, own = self._cache, (_FOLDER / "include", *stand_ins.FOLDERS)
        prefix = cache.precompile(
            cache.generated("torch_prefix.h", _OWN_HEADER), self._flags, include_dirs=own
        )
        near = self._text_near_binding()
        headers = dict.fromkeys(_TORCH_NPU_HEADER.findall(near), _OWN_HEADER)
        headers |= self._operators.headers(each[0] for each in HEADER_NAME.finditer(near))
        named = set(_ACLNN_NAME.findall(near))
        aclnn = self._operators.untyped_headers(named)
        supplied = cache.generated_folder(stand_ins.supplied() | headers | aclnn)
        folders = (*map(Path, self._options.include), supplied, *own)
        flags = (*self._flags, *cache.flags_for(self._options))
        includes = "".join(f"#include <{name}>\n" for name in aclnn)
        functions = cache.generated("functions.cpp", includes + launch_definitions(near))
        kept = (*stand_ins.FLAGS, *_EXPORTED, "-fkeep-inline-functions", "-g0")
        inner = (*own, stand_ins.RUNTIME_FOLDER)
        steps = [
            *(partial(self._binding_object, Path(f), flags, folders, prefix) for f in self._files),
            partial(cache.compile, functions, kept, include_dirs=(supplied, *own)),
            *(
                partial(cache.compile, file, self._flags, include_dirs=inner, prefix=prefix)
                for file in sorted((_FOLDER / "runtime").glob("*.cpp"))
            ),
        ]
        objects = compile_all(lambda step: step(), steps)
        return objects, named - {f"aclnn{op_type}" for op_type in self._operators.types_read}

    def _binding_object(
        self, file: Path, flags: Sequence[str], folders: Sequence[Path], prefix: Built
    ) -> Built:
        """An empty one if the file does not compile."""
        cache = self._cache
        try:
            return cache.compile(file, flags, include_dirs=(file.parent, *folders), prefix=prefix)
        except CompileError as error:
            text = (self._root / file).read_text(errors="replace")
            cause = stand_ins.judged(error.findings, self._settings.cann, self._root)
            # Without the file that declares them, no operator could be called.
            if "TORCH_LIBRARY" in text:
                raise cause from None
            self.gaps.leave_out(text, cause)
            return cache.compile(cache.generated("empty.cpp", ""), ())

    def _text_near_binding(self) -> str:
        """That of all files that it may include. One compile per missing header would be slow."""
        starts = {*map(Path, self._options.include), *(Path(file).parent for file in self._files)}
        paths = {path for start in starts for path in (self._root / start).rglob("*")}
        code = sorted(path for path in paths if path.suffix in _CODE_SUFFIXES and path.is_file())
        return "\n".join(path.read_text(errors="replace") for path in code)

    def _launching_kernels(self) -> list[KernelSource]:
        """Those whose files have the host functions that launch them."""
        kept = []
        for source in self._operators.direct.sources:
            if "<<<" in (text := source.file.read_text(errors="replace")):
                try:
                    ProgramKernels(self._cache, [source], self._chip)
                    kept.append(source)
                except (KernelError, Unsupported) as error:
                    self.gaps.leave_out(text, error)
        return kept

    def _link(self, objects: Sequence[Built], aclnn: Iterable[str]) -> Built:
        libraries = self._torch / "lib"
        names = ("c10", "torch_cpu")
        flags = (
            *stand_ins.LINK_FLAGS,
            *(f"-Wl,--wrap={name}" for name in _COPIES),
            *("-Wl,-z,defs", "-Wl,-Bsymbolic", "-Wl,--no-demangle", f"-Wl,-soname,{_NAME}"),
            *(str(libraries / f"lib{name}.so") for name in names),
        )
        missing = {name + end for name in aclnn for end in ("", "GetWorkspaceSize")}
        try:
            return self._cache.link([*objects, self._stubs(missing)], flags)
        except CompileError as error:
            missing |= set(re.findall(r"undefined reference to `([\w.$]+)'", error.output))
        return self._cache.link([*objects, self._stubs(missing)], flags)

    def _stubs(self, symbols: Iterable[str]) -> Built:
        source = self._cache.generated("stubs.cpp", self.gaps.stubs(symbols))
        return self._cache.compile(source, (*stand_ins.FLAGS, *_EXPORTED, "-g0"))
