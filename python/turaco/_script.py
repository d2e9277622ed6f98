"""Runs a `.py` file as a module, for a user who has asked for that. The command does so through `main`."""

import contextlib
import importlib.util
import json
import logging
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from turaco._arrays import PathLike
from turaco._reading import LiveFunction, read
from turaco.errors import OptionsError, SourceError, TuracoError

REFUSED = 3
"""The exit code with which the output holds a message."""


@contextlib.contextmanager
def function_of(path: PathLike, name: str | None) -> Iterator[Callable[..., Any]]:
    """The function of that name, or the file's only one. While it is in use, the files beside it can be imported."""
    file = Path(path).resolve(strict=True)
    root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    full = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    spec = importlib.util.spec_from_file_location(full, file)
    if file.suffix != ".py" or spec is None:
        raise OptionsError(f"only a .py file can be run, and {file.name} is not one")
    module, old = importlib.util.module_from_spec(spec), sys.modules.get(full)
    sys.path.insert(0, str(root))
    sys.modules[full] = module
    try:
        try:
            # Compiled afresh, since a cache may be as new as an edit and still stale.
            exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            raise SourceError(f"running {file.name} raised {error!r}") from error
        yield _chosen(vars(module), name, file.name)
    finally:
        sys.path.remove(str(root))
        sys.modules.pop(full, None)
        sys.modules.update({full: old} if old else {})


def _chosen(names: dict[str, Any], wanted: str | None, file: str) -> Callable[..., Any]:
    own = [
        name
        for name, value in names.items()
        if callable(value) and not isinstance(value, type) and getattr(value, "__module__", None) == names["__name__"]
    ]
    if wanted is None and len(own) == 1:
        return names[own[0]]
    if wanted is not None and callable(names.get(wanted)):
        return names[wanted]
    lack = "has no one function" if wanted is None else f"has no function named `{wanted}`"
    raise OptionsError(f"{file} {lack}; choose from {', '.join(f'`{name}`' for name in own) or 'none'}")


def main() -> int:
    """Takes the file, the function and the ranges as JSON, and writes Turaco source to the file that is named next."""
    (path, name, domain), output = json.loads(sys.argv[1]), Path(sys.argv[2])
    logging.basicConfig(format="note: %(message)s")
    try:
        with function_of(path, name) as function:
            reading = read(LiveFunction.of(function, dict(domain)))
    except (TuracoError, OSError) as error:
        output.write_text(str(error), encoding="utf-8")
        return REFUSED
    reading.note(name or path)
    output.write_text(reading.program.convert(), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
