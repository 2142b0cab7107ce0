"""Tells the user's own modules from installed packages."""

import sys
import sysconfig
from types import ModuleType
from typing import Any

from olgame.native.digest import package_of

_INSTALLED = tuple({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})
NOT_THE_USERS = (*_INSTALLED, sysconfig.get_path("stdlib"))


def users_modules() -> list[ModuleType]:
    """The imported source files that are neither olgame's, Python's nor an installed package's."""
    files = {name: vars(m).get("__file__") for name, m in sys.modules.copy().items() if type(m) is ModuleType}
    return [
        sys.modules[name]
        for name, file in files.items()
        if isinstance(file, str) and file.endswith(".py") and not file.startswith(NOT_THE_USERS)
        if name == sys.modules[name].__name__ and name.partition(".")[0] not in ("olgame", "__main__")
        if "-packages" not in file
    ]


def is_installed(value: Any) -> bool:
    """Whether a class, a function or a module belongs to a package that was installed, as with pip."""
    file = str(getattr(sys.modules.get(package_of(value)), "__file__", ""))
    return file.startswith(_INSTALLED) or "-packages" in file
