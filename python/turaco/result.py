"""Results as plain data that also displays well."""

import html
import json
from typing import Any


class Result(dict[str, Any]):
    """What a command prints under `--json`, as a dict whose keys are also attributes.

    A list of results, such as `paths`, can be given straight to `pandas.DataFrame`.
    """

    @classmethod
    def from_json(cls, text: str) -> "Result":
        return json.loads(text, object_hook=cls)

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"this result has no {name!r}; it has {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        blocks = ["\n".join(f"{name}: {value}" for name, value in self._facts())]
        for name, rows in self._tables():
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
            blocks.append(f"{name}:\n" + "\n".join(f"  {line}" for line in lines))
        return "\n".join(block for block in blocks if block)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        facts = "".join(f"<tr>{_cells('th', [name])}{_cells('td', [value])}</tr>" for name, value in self._facts())
        tables = [f"<table>{facts}</table>"]
        for name, (header, *rows) in self._tables():
            body = "".join(f"<tr>{_cells('td', row)}</tr>" for row in rows)
            tables.append(f"<table><caption>{html.escape(name)}</caption><tr>{_cells('th', header)}</tr>{body}</table>")
        return "".join(tables)

    def _facts(self) -> list[tuple[str, str]]:
        return [
            (name, _brief(value)) for name, value in self.items() if value not in (None, []) and not _is_table(value)
        ]

    def _tables(self) -> list[tuple[str, list[list[str]]]]:
        """Each list of results as a header and rows, without the columns that hold nothing or are nested."""
        tables = []
        for name, rows in self.items():
            if _is_table(rows):
                shown = [key for key in rows[0] if any(isinstance(row.get(key), str | int | float) for row in rows)]
                if shown:
                    tables.append((name, [shown, *([_brief(row.get(key)) for key in shown] for row in rows)]))
        return tables


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _brief(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}"
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, dict):
        return ", ".join(f"{name}={_brief(part)}" for name, part in value.items() if part is not None)
    return "-" if value is None else str(value)


def _cells(tag: str, texts: list[str]) -> str:
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)
