"""The comparisons of docs/comparison.md, and its picture. Run it again to resume.

python benchmarks/studies_table.py FOLDER [letter] [cnn] [picture]
"""

import shutil
import sys
from pathlib import Path
from typing import Any

from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from playwright.sync_api import sync_playwright

from optuna_meta.studies import Comparison, compare
from optuna_meta.studies.charts import curves_by_trial
from optuna_meta.studies.statistics import ordered

SAMPLERS = "meta,sdsga,tabu_ga,eetga,e3fa,pso,bbo,tpe,cmaes,random"
PLANS: dict[str, dict[str, Any]] = {
    "letter": {"objectives": "forest:letter", "trials": 60, "seeds": 5},
    "cnn": {
        "objectives": "cnn:two_conv",
        "trials": 40,
        "seeds": 3,
        "options": {"epochs": 2, "data_share": 0.05},
    },
}
PICTURE = Path(__file__).parents[1] / "docs/images/best_so_far.png"
NO_NETWORK = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def run(folder: Path, name: str) -> Comparison:
    log = str(folder / f"{name}.log")
    storage = JournalStorage(JournalFileBackend(log, JournalFileOpenLock(log)))
    arguments = {"samplers": SAMPLERS, "storage": storage, "out": folder / name}
    return compare(**PLANS[name], **arguments, share_trees=True)


def draw(comparison: Comparison) -> None:
    [(objective, samplers)] = comparison.by_objective.items()
    figure = curves_by_trial(samplers, ordered(comparison.losses[objective]))
    figure.update_layout(title_text="Random forest on Letter: mean of 5 seeds", font_size=14)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=NO_NETWORK
        )
        page = browser.new_page(viewport={"width": 860, "height": 460})
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.locator(".legend").wait_for()
        page.screenshot(path=PICTURE, full_page=True)


if __name__ == "__main__":
    out = Path(sys.argv[1])
    out.mkdir(parents=True, exist_ok=True)
    for part in sys.argv[2:] or [*PLANS, "picture"]:
        if part == "picture":
            draw(run(out, "letter"))
        else:
            print(run(out, part), flush=True)
