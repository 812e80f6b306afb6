import csv
import shutil
from contextlib import contextmanager
from pathlib import Path

import optuna
import optuna_dashboard
import pytest

from optuna_meta import SDSGASampler
from optuna_meta.studies import compare, tune
from optuna_meta.studies.contenders import SAMPLERS
from tests.studies.helpers import free_port, is_listening, running, wait_until
from tests.studies.toys import bowl

HOSTILE = '=1+1</script><img src=x onerror="window.hit=1"><a href="https://example.org">x</a>'
NO_NETWORK = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        arguments = [*NO_NETWORK, "--disable-quic", "--no-first-run", "--disable-gpu"]
        with playwright.chromium.launch(executable_path=chromium, args=arguments) as browser:
            yield browser


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    samplers = {name: name for name in [*SAMPLERS][:11]} | {HOSTILE: "tpe"}
    compare({HOSTILE: bowl}, samplers, trials=6, seeds=2, storage=None, out=folder)
    return folder


def test_names_stay_text_in_spreadsheets(report):
    for name in ("results.csv", "summary.csv", "tests.csv"):
        with Path(report, name).open(encoding="utf-8") as file:
            assert {row["objective"] for row in csv.DictReader(file)} == {f"'{HOSTILE}"}


def test_the_report_draws_offline_and_names_stay_text(browser, report):
    page, requests, errors = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((report / "report.html").as_uri())
    plots = page.locator(".js-plotly-plot")
    plots.nth(2).locator(".point").first.wait_for()
    assert plots.nth(2).locator(".point").count() == 24
    for index in (0, 1):
        assert plots.nth(index).locator(".scatterlayer .trace").count() == 24  # bands and lines
        assert HOSTILE in plots.nth(index).locator(".legendtext").all_text_contents()
    assert "no clear difference" in page.locator("h1").inner_text()
    assert HOSTILE in page.locator("td").all_inner_texts()
    assert page.locator("img, a[href]").count() == 0
    assert (len(requests), errors) == (1, [])


@contextmanager
def dashboard(browser, url):
    """A page that can reach the dashboard alone, and the address of its first study."""
    port, page = free_port(), browser.new_page(viewport={"width": 1600, "height": 2400})
    home = f"http://127.0.0.1:{port}"
    page.route(lambda address: not address.startswith(home), lambda route: route.abort())
    with running("optuna-dashboard", url, "--host", "127.0.0.1", "--port", str(port), "--quiet"):
        wait_until(lambda: is_listening(port))
        yield page, f"{home}/dashboard/studies/1"


def test_the_dashboard_shows_the_plots_and_the_generation_column(browser, url):
    tune(bowl, "sdsga:population_size=4", trials=10, storage=url)
    with dashboard(browser, url) as (page, address):
        page.goto(address)
        for title in ("Scores by", "Diversity by", "Improvements by", "Ancestry of"):
            plot = page.locator(".js-plotly-plot", has=page.locator(".gtitle", has_text=title))
            plot.locator(".point").first.wait_for(state="attached")
        page.goto(f"{address}/smartSelection")
        page.locator("th", has_text="meta:generation").wait_for()


def test_scores_typed_into_the_dashboard_steer_the_search(browser, url):
    study = optuna.create_study(storage=url, sampler=SDSGASampler(seed=0, population_size=3))
    form = optuna_dashboard.TextInputWidget(description="Bitterness")
    optuna_dashboard.register_objective_form_widgets(study, [form])
    space = {"grams": optuna.distributions.IntDistribution(10, 25)}
    for _ in range(3):
        study.ask(space)
    with dashboard(browser, url) as (page, address):
        for number, score in [(2, 7), (0, 9), (1, 2)]:
            page.goto(f"{address}/trials?numbers={number}")
            page.locator("form input, [role=form] input, input[type=text]").last.fill(str(score))
            page.get_by_role("button", name="Submit").click()
            wait_until(lambda number=number: study.trials[number].value is not None)
    assert [trial.value for trial in study.trials] == [9, 2, 7]
    assert study.ask(space).user_attrs["meta:parents"] == [1]
