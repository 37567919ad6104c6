"""The manual's Python examples run, and print what it says they print."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = (
    "python",
    "optimal-regression",
    "published-methods",
    "rules",
    "constrained-models",
    "dilemma-trees",
    "search",
    "scaling-out",
)
EXAMPLE = re.compile(r"```python\n(.*?)```\n\n```text\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_the_example_prints_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    [(code, shown)] = EXAMPLE.findall((ROOT / page).read_text(encoding="utf-8"))
    exec(code, {})
    assert capsys.readouterr().out == shown
