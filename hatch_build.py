"""Compiles the optional extensions that speed up `encode` and search. If that fails, the wheel is pure Python.

STATICLOOKUP_PURE=1 makes the pure wheel on purpose.
"""

import os
import shutil
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension
from setuptools.errors import BaseError, CCompilerError

# Their stems must differ, since they are built in one folder.
SOURCES = [Path("staticlookup", name) for name in ("_encode/_compiled.c", "_search/_int4.c", "_search/_texts.c")]


class CompileHook(BuildHookInterface):
    def initialize(self, version, build_data):
        self._scratch = tempfile.mkdtemp()
        if os.environ.get("STATICLOOKUP_PURE"):
            return
        try:
            built = {self._compile(source): source.parent for source in SOURCES}
        except (BaseError, CCompilerError) as error:
            self.app.display_warning(f"`encode` and search will be slower, since the C did not compile: {error}")
            return
        if version == "editable":
            for path, package in built.items():
                path.chmod(0o755)
                Path(self.root, package, path.name).unlink(missing_ok=True)  # a running process may have it mapped
                shutil.copy(path, Path(self.root, package))
        else:
            for path, package in built.items():
                build_data["force_include"][str(path)] = (package / path.name).as_posix()
            platform = self.build_config.builder.get_best_matching_tag().rpartition("-")[2]
            build_data.update(pure_python=False, tag=f"cp311-abi3-{platform}")

    def finalize(self, version, build_data, artifact_path):
        shutil.rmtree(self._scratch)

    def _compile(self, source):
        flags = [] if os.name == "nt" else ["-O3", "-g0", "-fno-trapping-math", "-ffp-contract=off"]
        extension = Extension(
            source.stem,
            [source.as_posix()],
            py_limited_api=True,
            extra_compile_args=flags,
            libraries=[] if os.name == "nt" else ["m"],
        )
        command = Distribution({"ext_modules": [extension]}).get_command_obj("build_ext")
        command.build_lib = command.build_temp = self._scratch
        command.ensure_finalized()
        command.run()
        return Path(command.get_ext_fullpath(source.stem))
