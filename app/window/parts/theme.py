"""The window's look, light or dark as the system is."""

from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from pursuitlab.app.charts.chart import colour

_SHADES = {
    "ground": ("#F1F4F7", "#14191F"),
    "card": ("#FFFFFF", "#1D242C"),
    "rail": ("#17293A", "#0D1116"),
    "edge": ("#DCE2E8", "#303A45"),
    "outline": ("#B9C3CD", "#4B5865"),
    "tint": ("#E2EFF8", "#243B4E"),
    "ink": ("#1F2933", "#E4E9EE"),
    "muted": ("#5A6875", "#9CA9B6"),
    "faint": ("#9AA5B1", "#66727F"),
    "accent": ("#0072B2", "#1479B8"),
    "accent_dark": ("#005C91", "#0F6399"),
    "link": ("#0072B2", "#56B4E9"),
    "good": ("#00634A", "#7FE0C0"),
    "good_ground": ("#D9F2E9", "#143B31"),
    "warn": ("#6E4A00", "#F5CE73"),
    "warn_ground": ("#FCEFCB", "#43370F"),
    "bad": ("#A63200", "#FFA37A"),
    "bad_ground": ("#FBE1D4", "#4A2415"),
}


@cache
def is_dark() -> bool:
    """Tell whether the system asked for a dark look at the start. The window keeps that one."""
    return QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark


def shade(name: str) -> QColor:
    """Return one of the window's own colours."""
    return QColor(_SHADES[name][is_dark()])


def ink_of(meaning: str) -> QColor:
    """Return the colour in which plots draw a meaning."""
    return QColor(colour(meaning, dark=is_dark()))


def apply_theme(application: QApplication) -> None:
    """Style the application. Widgets are built much faster before this than after."""
    application.setStyle("Fusion")
    palette = QPalette(shade("card"), shade("ground"))
    role = QPalette.ColorRole
    for part, name in {
        role.Base: "card",
        role.Highlight: "accent",
        role.PlaceholderText: "faint",
    }.items():
        palette.setColor(part, shade(name))
    palette.setColor(role.HighlightedText, QColor("white"))
    application.setPalette(palette)
    sheet = Template(Path(__file__).with_name("style.qss").read_text("utf-8"))
    tick = Path(__file__).with_name("tick.svg").as_posix()
    application.setStyleSheet(sheet.substitute({n: shade(n).name() for n in _SHADES}, tick=tick))
