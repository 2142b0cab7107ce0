"""Compiled code on disk. A cache that is missing, damaged or read-only only costs time."""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import uuid
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

MAX_FILES = 4000  # at about 50 kB each
_CHECKSUM = 32


def folder() -> Path:
    return Path(os.environ.get("OLGAME_CACHE_DIR") or platformdirs.user_cache_dir("olgame"))


@functools.cache
def _toolchain() -> str:
    sources = hashlib.sha256(b"".join(f.read_bytes() for f in sorted(Path(__file__).parent.glob("*.py"))))
    settings = sorted((name, value) for name, value in os.environ.items() if name.startswith("NUMBA_"))
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    return repr((sources.hexdigest(), settings, versions))


class DiskCache(NullCache):
    """Stands in for a dispatcher's own cache, under a key that the caller vouches for."""

    def __init__(self, key: str) -> None:
        self.key = key

    def _path(self, signature: Any, context: Any) -> Path:
        identity = repr((self.key, str(signature), _toolchain(), context.codegen().magic_tuple()))
        return folder() / f"{hashlib.sha256(identity.encode()).hexdigest()[:40]}.code"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            data = self._path(signature, context).read_bytes()
            if hashlib.sha256(data[_CHECKSUM:]).digest() != data[:_CHECKSUM]:
                return None
            context.refresh()
            return CompileResult._rebuild(context, *pickle.loads(data[_CHECKSUM:]))
        except (OSError, ImportError):  # ImportError: it was compiled in a module that has no name here
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses of this process
            return
        data = dumps(result._reduce())
        path = self._path(signature, result.target_context)
        draft = path.with_suffix(f".{uuid.uuid4().hex}.code")
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            draft.write_bytes(hashlib.sha256(data).digest() + data)
            draft.replace(path)
            files = list(path.parent.glob("*.code"))
            if len(files) > MAX_FILES:
                for file in sorted(files, key=os.path.getatime)[: MAX_FILES // 2]:
                    file.unlink()
