"""Every Python block of the manual runs: each page is one script."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from optuna_meta import MetaSampler
from tests.sweep import PAPERS, arguments_of

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.S | re.M))


@pytest.mark.parametrize("page", [p for p in PAGES if code_of(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "page.py").write_text(code_of(page))
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("cls", PAPERS)
def test_the_reference_has_each_argument_and_its_default(cls):
    sections = (ROOT / "docs/api.md").read_text().split("\n### ")
    [section] = [each for each in sections[1:] if cls.__name__ in each.split("\n")[0].split()]
    for name in arguments_of(cls) - arguments_of(MetaSampler) - {"screening"}:
        [row] = [line for line in section.splitlines() if re.match(rf"\|[^|]*`{name}`", line)]
        assert f"`{getattr(cls(), name)!r}`".replace("'", '"') in row.split("|")[2], name
