"""The manual's examples run and print what it says, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parent.parent
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
EXAMPLE = re.compile(r"```python\n([^`]*)```\n\n```text\n(.*?)```", re.DOTALL)
COMMAND = re.compile(r"^certree (?:fit|show|evaluate|alternatives|predict|export) .*", re.MULTILINE)


def pages_with(pattern):
    return pytest.mark.parametrize("page", [name for name in PAGES if pattern.search(PAGES[name])])


@pytest.mark.xdist_group("shap")
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:shap")
@pages_with(EXAMPLE)
def test_the_examples_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    scope = {}
    for code, shown in EXAMPLE.findall(PAGES[page]):
        exec(code, scope)
        assert capsys.readouterr().out == shown
    pyplot.close("all")
    if page == "README.md":
        assert scope["model"].to_svg() == (ROOT / "docs/tree.svg").read_text(encoding="utf-8")


@pages_with(COMMAND)
def test_the_commands_run(page, run):
    size = np.arange(40)
    numbers = dict.fromkeys(
        ["north", "south", "total", "price", "math", "reading", "writing"], 1 + size // 20
    )
    labels = dict.fromkeys(["label", "default"], np.where(size < 20, "no", "yes"))
    numbers |= {"claims": size % 3, "years": 1 + size % 5, "died": size % 2}
    labels["arm"] = np.resize(["mail", "mail", "none", "none"], 40)
    table = pd.DataFrame(
        {"id": size, "size": size, "sex": np.resize(["f", "m"], 40)} | numbers | labels
    )
    for name in ("data", "new", "loans", "recent", "applicants", "sales", "houses", "scores"):
        table.to_csv(f"{name}.csv", index=False)
    table.to_excel("data.xlsx", index=False)
    Path("rules.txt").write_text("all >= 0\n")
    for command in COMMAND.findall(PAGES[page]):
        code, _, complaint = run(*shlex.split(command)[1:])
        assert code == 0, (command, complaint)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
            assert anchor in slugs, (path, anchor)
