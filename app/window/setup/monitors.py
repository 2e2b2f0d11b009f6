"""The computer's monitors, numbered from the left as the presenter numbers them."""

from PySide6.QtGui import QGuiApplication, QScreen

from pursuitlab.app.live.setup import Monitor


def monitors() -> list[QScreen]:
    """List the monitors from left to right."""
    return sorted(QGuiApplication.screens(), key=lambda s: (s.geometry().x(), s.geometry().y()))


def describe(number: int, screen: QScreen, own: QScreen) -> str:
    """Return a line by which an operator can tell a monitor from the others."""
    size_px = screen.size() * screen.devicePixelRatio()
    return f"{number}: {size_px.width()} × {size_px.height()}" + " (this window)" * (screen is own)


def reported_size_cm(screen: QScreen) -> tuple[float, float] | None:
    """Return the size that a monitor claims to have, unless that is plainly wrong."""
    size_cm = (
        round(screen.physicalSize().width() / 10, 1),
        round(screen.physicalSize().height() / 10, 1),
    )
    return size_cm if 5 <= min(size_cm) <= max(size_cm) <= 1000 else None


def likely_monitor(own: QScreen) -> Monitor:
    """Propose a monitor other than the operator's, or else a window on that one."""
    screens = monitors()
    screen = next((other for other in screens if other is not own), own)
    return Monitor(
        number=screens.index(screen) + 1,
        fullscreen=screen is not own,
        size_cm=reported_size_cm(screen),
    )
