"""What a report is made of, as plain data. No text in it is ever taken for markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from pursuitlab.app.charts.chart import Sheet

Style: TypeAlias = Literal["title", "heading", "strong", "body", "note"]


@dataclass(frozen=True)
class Text:
    """A paragraph. Any but a ``body`` one stays with what follows it."""

    text: str
    style: Style = "body"


@dataclass(frozen=True)
class Table:
    """Rows of cells, with each column's share of the width. Without a header, rows name facts."""

    shares: Sequence[float]
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()


@dataclass(frozen=True)
class Figure:
    """One measure: its value with its unit, or else the reason why it is withheld."""

    label: str
    value: str | None
    reason: str = ""
    is_key: bool = False


@dataclass(frozen=True)
class Panel:
    """Figures under a title, and what to keep in mind about them."""

    title: str
    figures: Sequence[Figure]
    note: str = ""


@dataclass(frozen=True)
class Panels:
    """Panels in two columns."""

    panels: Sequence[Panel]
    stays_with_next: bool = False


@dataclass(frozen=True)
class Plot:
    """A sheet of charts across the page. It shrinks as far as ``least_pt`` to stay on a page."""

    sheet: Sheet
    height_pt: float
    least_pt: float | None = None


@dataclass(frozen=True)
class PageBreak:
    """What follows begins a page."""


Block: TypeAlias = Text | Table | Panels | Plot | PageBreak


@dataclass(frozen=True)
class Document:
    """Blocks, and what stands on every page: whose they are, and any mark across it."""

    blocks: Sequence[Block]
    subject: str
    footer: str
    mark: str | None
