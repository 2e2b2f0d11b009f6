"""Reads the TOML files that users write."""

from pathlib import Path
from typing import Any

import tomli

from pursuitlab.records.errors import PursuitLabError

MAX_BYTES = 1_000_000


def read_toml(path: Path, kind: str, if_missing: str = "no such file") -> dict[str, Any]:
    """Return the tables of a file that should be of some ``kind``."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise PursuitLabError(f"{path}: larger than {MAX_BYTES // 10**6} MB, so not a {kind}")
        return tomli.loads(text)
    except FileNotFoundError:
        raise PursuitLabError(f"{path}: {if_missing}") from None
    except OSError as error:
        raise PursuitLabError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise PursuitLabError(f"{path}: not UTF-8 text. Save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise PursuitLabError(f"{path}: not valid TOML: {error}") from None
