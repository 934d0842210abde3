"""A user's Python class as a model: `python:MODULE:CLASS`."""

import os
import pkgutil
import re
import sys
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field, JsonValue

from simatlas.core.errors import InputError
from simatlas.core.protocols import ItemScorer
from simatlas.core.runtime import Runtime
from simatlas.core.settings import UserPath
from simatlas.models.model_entry import EncoderEntry
from simatlas.models.plugins.adapter import PluginEncoder, create_plugin_scorer
from simatlas.models.plugins.user_modules import (
    UserModules,
    activate_directory,
    find_module_spec,
    find_user_modules,
    is_library_file,
)
from simatlas.resources.cache import compute_cache_key, compute_file_hash


def _validate_target(target: str) -> str:
    if not re.fullmatch(r"\w+(\.\w+)*:\w+", target):
        raise ValueError(f"{target!r} is not MODULE:CLASS. For class Model in models/mine.py, write models.mine:Model")
    return target


class PluginEntry(EncoderEntry):
    """A class with the plug-in methods. It is fingerprinted by its `UserModules`, `files` and `arguments`."""

    method_version: ClassVar[int] = 2
    target: Annotated[str, AfterValidator(_validate_target)]
    """MODULE:CLASS. The module is installed or in the directory `folder`."""
    folder: UserPath = Field(default=Path(), validate_default=True, exclude=True)
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments of the constructor."""
    files: tuple[UserPath, ...] = ()
    """Other files that the class reads. A change to one of them invalidates the cached scores."""

    def get_origin(self) -> str:
        return f"{self._find_module_file().resolve()}:{self.target.partition(':')[2]}"

    def get_fingerprint(self, runtime: Runtime) -> dict[str, Any]:
        module_file = self._find_module_file()
        imported_files = [path for path in self._find_user_modules().files.values() if path != module_file]
        paths = [module_file, *self.files, *imported_files, *self._find_argument_files()]
        return super().get_fingerprint(runtime) | {
            "files": [compute_file_hash(path) for path in paths],
            "arguments": compute_cache_key(self.arguments),  # Hashed because they may contain local paths.
        }

    def has_content_fingerprint(self) -> bool:
        return not self._find_user_modules().has_dynamic_imports

    def load_encoder(self, runtime: Runtime) -> PluginEncoder:
        return PluginEncoder(self._create_instance(), self.target)

    def load_scorer(self, runtime: Runtime) -> ItemScorer:
        return create_plugin_scorer(self._create_instance(), self.target)

    def _create_instance(self) -> object:
        # Python validates bytecode by file size and whole seconds, so it would miss an edit within the same second.
        previous_setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            self._find_user_modules().reload_edited_modules()
            factory = pkgutil.resolve_name(self.target)
        except (AttributeError, ImportError, SyntaxError) as error:
            raise InputError(f"{self.target} cannot be imported: {error}.") from error
        finally:
            sys.dont_write_bytecode = previous_setting
        return factory(**self.arguments)

    def _find_argument_files(self) -> list[Path]:
        """Return the files that the values of `arguments` name, from the working directory or from `folder`."""
        texts = [os.path.expanduser(value) for value in self.arguments.values() if isinstance(value, str)]  # noqa: PTH111
        paths = dict.fromkeys(directory / text for text in texts for directory in (Path.cwd(), self.folder))
        return list(filter(os.path.isfile, paths))  # unlike Path.is_file, it accepts a text that is too long for a path

    def _find_user_modules(self) -> UserModules:
        self._find_module_file()
        return find_user_modules(self.target.partition(":")[0])

    def _find_module_file(self) -> Path:
        activate_directory(self.folder)
        module_name = self.target.partition(":")[0]
        if (spec := find_module_spec(module_name)) is None or not spec.has_location:
            raise InputError(
                f"{self.target}: no module {module_name} is installed or in {self.folder}. "
                "For class Model in mine.py, write mine:Model."
            )
        path, local_path = Path(str(spec.origin)), self.folder / f"{module_name.replace('.', '/')}.py"
        if local_path.is_file() and local_path.resolve() != path.resolve() and not is_library_file(path):
            raise InputError(
                f"{self.target}: in this process, the module {module_name} is {path}, not {local_path}. "
                "Rename one of them."
            )
        return path
