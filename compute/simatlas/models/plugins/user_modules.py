"""The user's modules that a plug-in imports. They are found in its source, so that a rerun executes none of them."""

import ast
import importlib.util
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from simatlas.resources.cache import compute_file_hash

_OWN_PACKAGES = {"simatlas", "simatlas_db", "simatlas_dashboard"}
_DYNAMIC_IMPORT = re.compile(
    rb"\b(sys\.path\s*(\.(append|insert|extend)|\+?=)|(addsitedir|import_module|__import__|exec_module|run_path)\()"
)
_loaded_hashes: dict[tuple[str, Path], str] = {}
"""By module name and path, the hash that a file had when this process last loaded a plug-in from it."""
_appended_directories: set[str] = set()
"""The entry of `sys.path` that `activate_directory` added, if any."""


@dataclass
class UserModules:
    """A plug-in's module and its direct and indirect imports, except those from other installed packages."""

    files: dict[str, Path] = field(default_factory=dict)
    """By module name. A module follows those that it imports."""
    has_dynamic_imports: bool = False
    """Whether one of them changes `sys.path` or computes a module's name, so that `files` may be incomplete."""

    def reload_edited_modules(self) -> None:
        """Reload the imported modules if any file has changed since its import, as it may in a notebook."""
        import psutil

        hashes = {(name, path): compute_file_hash(path) for name, path in self.files.items()}
        start_time = psutil.Process().create_time()

        def is_edited(name: str) -> bool:
            key = name, self.files[name]
            return _loaded_hashes[key] != hashes[key] if key in _loaded_hashes else key[1].stat().st_ctime > start_time

        imported_names = [name for name in self.files if name in sys.modules and name != "__main__"]
        if any(map(is_edited, imported_names)):
            for name in imported_names:
                importlib.reload(sys.modules[name])
        _loaded_hashes.update(hashes)


def activate_directory(directory: Path) -> None:
    """Make `directory` importable in place of the previous plug-in's, whose modules may have the same names."""
    for previous in _appended_directories - {str(directory)}:
        _appended_directories.remove(previous)
        with suppress(ValueError):
            sys.path.remove(previous)
        packages = {
            name.partition(".")[0]
            for name, path in _loaded_hashes
            if path.is_relative_to(previous) and not is_library_file(path)
        }
        for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
            del sys.modules[name]
    if str(directory) not in sys.path:
        sys.path.append(str(directory))  # Appended last, so that a file there cannot shadow a library.
        _appended_directories.add(str(directory))


def find_module_spec(name: str) -> ModuleSpec | None:
    """Like `importlib.util.find_spec`, but without importing the parent packages."""
    parent_name, _, child_name = name.rpartition(".")
    if not parent_name:
        try:
            return importlib.util.find_spec(name)
        except ValueError:  # an imported module without a spec, such as a notebook's __main__
            return None
    parent = find_module_spec(parent_name)
    directories = list(parent.submodule_search_locations or ()) if parent else []
    return PathFinder.find_spec(child_name, directories)


def is_library_file(path: Path) -> bool:
    """Return whether `path` is in the standard library or in site-packages. An editable install is in neither."""
    directories = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return any(path.resolve().is_relative_to(Path(directory).resolve()) for directory in directories)


def find_user_modules(module_name: str) -> UserModules:
    """Follow every import statement from `module_name`, including those inside functions."""
    modules, visited, own_package = UserModules(), set[str](), module_name.partition(".")[0]

    def visit_module(name: str) -> None:
        package = name.partition(".")[0]
        if name in visited or package in _OWN_PACKAGES:
            return
        visited.add(name)
        if "." in name:
            visit_module(name.rpartition(".")[0])
        if (spec := find_module_spec(name)) is None or not spec.has_location:
            return
        path = Path(str(spec.origin))
        if not path.is_file() or (package != own_package and is_library_file(path)):
            return
        if path.suffix == ".py" and not modules.has_dynamic_imports:
            source = path.read_bytes()
            modules.has_dynamic_imports = _DYNAMIC_IMPORT.search(source) is not None
            is_package = spec.submodule_search_locations is not None
            for imported_name in _list_imported_names(source, name if is_package else name.rpartition(".")[0]):
                visit_module(imported_name)
        modules.files[name] = path

    visit_module(module_name)
    return modules


def _list_imported_names(source: bytes, package: str) -> Iterator[str]:
    """Yield absolute names. For `from a import b`, both `a` and `a.b`, since `b` may be a module."""
    with suppress(SyntaxError, ValueError):  # the import of the plug-in reports it
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):  # a relative import outside a package
                    base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                    yield from [base, *(f"{base}.{alias.name}" for alias in node.names)]
