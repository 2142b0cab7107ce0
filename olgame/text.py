"""Figures and tables as plain text."""

import io
from collections.abc import Iterable, Sequence


def figure(value: float | None) -> str:
    """A regret or a bound: three decimals, fewer as it grows, and three digits however small it is."""
    if value is None:
        return "-"
    if abs(value) < 1e-9:  # rounding's dust
        return "0"
    if abs(value) < 0.1 or abs(value) >= 1e9:
        return f"{value:.3g}"
    return f"{value:.{3 if abs(value) < 100 else 1}f}".removesuffix(".000").removesuffix(".0")


def printable(text: str) -> str:
    """A user's text with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> str:
    """Columns at their natural width, the first `left` of them aligned left. Nothing is cut or wrapped."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(Text(name), justify="left" if i < left else "right") for i, name in enumerate(header)]
    grid = Table(
        *columns,
        box=box.Box("    \n    \n -- \n" + "    \n" * 5),
        show_edge=False,
        padding=(0, 0, 0, 1),
        pad_edge=False,
    )
    for row in rows:
        grid.add_row(*map(Text, row))
    out = io.StringIO()
    Console(file=out, width=10**6, color_system=None, force_jupyter=False).print(grid)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())
