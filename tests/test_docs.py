"""The manual's links lead somewhere, and its commands are ones that the program takes."""

import re
import shlex
from pathlib import Path

import pytest

from pursuitlab.app.cli.parser import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_named_file_exists(page):
    text = page.read_text("utf-8")
    links = re.findall(r"\]\((?!http)([\w./-]+\.\w+)", text)
    files = re.findall(
        r"\b(?:analysis|app|benchmarks|drivers|protocols|records|tests)/[\w/]+\.py", text
    )
    missing = [link for link in links if not (page.parent / link).exists()]
    assert missing + [name for name in files if not (ROOT / name).exists()] == []


def test_every_example_command_is_understood():
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", " ")
    lines = re.findall(r"^ *(?:\$ |uv run )?pursuitlab (.+)$", text, re.MULTILINE)
    examples = [line for line in lines if not re.search(r"[\[|]|\.\.\.|--help", line)]
    assert len(examples) > 20
    for example in examples:
        assert parse(shlex.split(example, comments=True)).action, example
