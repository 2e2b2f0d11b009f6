"""The manual's links and scripts exist. tests/app/test_doc_examples.py runs its examples."""

import re
import runpy

import pytest
from doc_examples import PAGES, ROOT, examples

#: These import peers, which have an environment of their own.
WITH_PEERS = ("events_peers", "models_sippy")
SCRIPTS = sorted(path for path in (ROOT / "benchmarks").glob("*.py") if path.stem not in WITH_PEERS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_named_file_exists(page):
    text = page.read_text("utf-8")
    files = re.findall(
        r"\b(?:analysis|app|benchmarks|drivers|protocols|records|tests)/[\w/]+\.(?:py|sql)"
        r"|\bscripts/\w+",
        text,
    )
    missing = [name for name in files if not (ROOT / name).exists()]
    for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", text):
        path = page.parent / name if name else page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            missing.append(f"{name}#{anchor}")
    assert missing == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_no_example_escapes_the_test_that_runs_them():
    for page in PAGES:
        text, kinds = page.read_text("utf-8"), [kind for kind, _ in examples(page)]
        assert kinds.count("python") == text.count("```py"), page.name
        commands = len(re.findall(r"(?<![\w/.-])pursuitlab +[\w\"-]", text))
        assert kinds.count("command") + kinds.count("inline") >= commands, page.name


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_every_benchmark_imports(script, monkeypatch):
    monkeypatch.syspath_prepend(script.parent)
    assert runpy.run_path(str(script))["__doc__"]
