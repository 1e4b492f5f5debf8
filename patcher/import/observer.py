"""Runs as `python -c`: imports some names, and writes down each load of native code.

The arguments are the log's path, the names with commas between them, and folders for the front of
sys.path. A record is five fields, each ended by a zero byte; observation.c lists the kinds.

It imports nothing that Python has not loaded by itself, so that the imports meet the process they
would meet without it. It has to run on Python 3.7.
"""

import _imp
import _thread
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType
    from typing import Any


class Observer:
    def __init__(self, log: str) -> None:
        self.log = log
        self.process = posix.getpid()
        self.count = 0
        self.lock = _thread.RLock()
        self.failures: dict[int, BaseException] = {}

    def write(self, *fields: object) -> None:
        """The log is opened each time, since an import may close every descriptor."""
        if posix.getpid() != self.process:
            return
        texts = [str(field).replace("\0", " ") for field in (*fields, "", "", "", "")][:5]
        data = "".join(text + "\0" for text in texts)
        try:
            record = data.encode("utf-8", "surrogateescape")
        except UnicodeError:
            record = data.encode("utf-8", "replace")
        descriptor = posix.open(self.log, posix.O_WRONLY | posix.O_APPEND | posix.O_CREAT, 0o600)
        posix.write(descriptor, record)
        posix.close(descriptor)

    def begin(self, kind: str, name: object, flags: int = 0) -> int:
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_back and is_plumbing(frame.f_code.co_filename):
            frame = frame.f_back
        with self.lock:
            self.count += 1
            self.write(kind, self.count, name, flags, frame.f_code.co_filename if frame else "")
            return self.count

    def attempt(self, number: int, call: "Callable[..., Any]", *arguments: object) -> "Any":
        try:
            result = call(*arguments)
        except BaseException as error:
            self.failures[number] = error
            is_loaders = isinstance(error, OSError) or getattr(error, "path", None)
            self.write("refused" if is_loaders else "raised", number, describe(error))
            raise
        self.write("loaded", number)
        return result

    def watch_modules(self) -> None:
        create, execute = _imp.create_dynamic, _imp.exec_dynamic
        numbers: dict[int, int] = {}

        def create_dynamic(spec: "ModuleSpec", *rest: object) -> "Any":
            number = self.begin("module", spec.origin, sys.getdlopenflags())
            module = self.attempt(number, create, spec, *rest)
            numbers[id(module)] = number
            return module

        def exec_dynamic(module: "ModuleType") -> "Any":
            number = numbers.pop(id(module), 0)
            self.write("resumed", number)
            return self.attempt(number, execute, module)

        vars(_imp).update(create_dynamic=create_dynamic, exec_dynamic=exec_dynamic)

    def watch_ctypes(self, module: "Any") -> None:
        if module.__name__ == "ctypes":
            real_open = module._dlopen

            def dlopen(name: "Any", *rest: int) -> "Any":
                if name is None:
                    return real_open(name, *rest)
                path = posix.fspath(name)
                text = path if isinstance(path, str) else path.decode("utf-8", "surrogateescape")
                return self.attempt(self.begin("library", text, *rest[:1]), real_open, name, *rest)

            module._dlopen = dlopen
        else:
            real_find = module.find_library

            def find_library(name: str) -> "Any":
                number = self.begin("find", name)
                found = real_find(name)
                self.write("loaded" if found else "refused", number)
                return found

            module.find_library = find_library

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        """As the first finder it hears of every import. It answers for ctypes alone."""
        self.write("seek", name)
        if name not in ("ctypes", "ctypes.util"):
            return None
        others = [each for each in sys.meta_path if hasattr(each, "find_spec") and each is not self]
        spec: Any = next(filter(None, (each.find_spec(name, path) for each in others)), None)
        if spec and hasattr(spec.loader, "path"):
            execute = spec.loader.exec_module

            def exec_module(module: "ModuleType") -> None:
                execute(module)
                self.watch_ctypes(module)

            spec.loader.exec_module = exec_module
        return spec

    def invalidate_caches(self) -> None:
        pass

    def report(self, error: BaseException) -> None:
        chain: list[BaseException] = []
        link: BaseException | None = error
        while link is not None and not any(link is each for each in chain):
            chain.append(link)
            link = link.__cause__ or link.__context__
        for link in reversed(chain):
            for number, failure in self.failures.items():
                if failure is link:
                    self.write("behind", number)
            if isinstance(link, ModuleNotFoundError) and link.name:
                self.write("absent", link.name)
            step = link.__traceback__
            while step:
                self.write("through", step.tb_frame.f_code.co_filename)
                step = step.tb_next
        self.write("failed", describe(error))

    def run(self, names: "list[str]") -> None:
        self.watch_modules()
        for name in ("ctypes", "ctypes.util"):
            if name in sys.modules:
                self.watch_ctypes(sys.modules[name])
        sys.meta_path.insert(0, self)
        for name in names:
            self.write("import", name)
            try:
                __import__(name)
            except BaseException as error:
                if not isinstance(error, SystemExit) or error.code:
                    self.report(error)
                    return
            self.write("worked")


def is_plumbing(file: str) -> bool:
    return file.startswith("<") or file.endswith(("/ctypes/__init__.py", "/cffi/api.py"))


def describe(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"
    except Exception:
        return type(error).__name__


def main() -> None:
    log, names, *folders = sys.argv[1:]
    del sys.argv[1:]
    # No file of the current folder may pose as a package.
    sys.path[:] = folders + [folder for folder in sys.path if folder]
    # The loader has read these, and the programs that an import starts are none of our business.
    for variable in ("LD_DEBUG", "LD_DEBUG_OUTPUT"):
        getattr(sys.modules.get("os"), "environ", {}).pop(variable, None)
    Observer(log).run(names.split(","))
    posix._exit(0)  # a thread that the import has started is not waited for


main()
