"""Asks where a file is to be saved. No file is ever replaced unasked."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from pursuitlab.app.window.parts.dialogs import Confirmation


def ask_where_to_save(
    parent: QWidget,
    title: str,
    suggested: Path | str,
    kinds: Mapping[str, str],
    save: Callable[[Path], object],
) -> None:
    """Hand on a path that may be written over. ``kinds`` names each suffix that it may have."""
    filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(suggested), ";;".join(filters))
    if name.lower().endswith(tuple(kinds)):
        save(Path(name))
    elif name:
        path = Path(name + filters.get(chosen, next(iter(kinds))))
        if path.exists():  # The system's dialog has asked only about the name as it was typed.
            Confirmation(parent, f"{path.name} exists.", "Replace it", partial(save, path))
        else:
            save(path)
