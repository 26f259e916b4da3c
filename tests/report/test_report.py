import matplotlib.figure
import numpy as np
import pytest
from markdown_it import MarkdownIt

import scorewell as sw
from tests.problems import TASKS, problem
from tests.report.gallery import result_of

matplotlib.use("agg")

HOSTILE = [
    "</script><script>window.hit=1</script>",
    "_$a^{$ <img src=x onerror=window.hit=1> |[a](b)",
]


@pytest.fixture(scope="module")
def hostile():
    arguments = problem("binary", 400, 0)
    truth, score = np.array(HOSTILE)[arguments["y_true"]], arguments["y_score"]
    shared = {"positive": HOSTILE[1], "by": {HOSTILE[0]: truth}}
    models = dict(zip(HOSTILE, (score, score[::-1]), strict=True))
    return sw.evaluate(truth, y_score=score, **shared), sw.compare(truth, y_score=models, **shared)


def test_labels_stay_text_in_a_browser(hostile, tab, tmp_path):
    for result in hostile:
        result.save(path := tmp_path / f"{result.kind}.html")
        page = tab.open(path, "phone")
        tab.unfold()
        assert all(label in tab.each("main")[0] for label in HOSTILE)
        assert page.evaluate("[window.hit, document.images.length]") == [None, 0]
        assert (tab.faults(), tab.complaints) == ([], [])
        assert tab.fetched() <= {path.as_uri()}


def test_labels_stay_text_in_markdown_and_notebooks(hostile, tmp_path):
    for result in hostile:
        result.save(tmp_path / "card.md")
        tokens = MarkdownIt().enable("table").parse((tmp_path / "card.md").read_text())
        inline = [child for token in tokens for child in token.children or ()]
        assert {child.type for child in inline} <= {"text", "strong_open", "strong_close"}
        assert set(HOSTILE) <= {child.content for child in inline}
        assert "<script" not in result._repr_html_()


def test_labels_stay_text_in_charts(hostile):
    figure = hostile[1].plot("roc")
    figure.canvas.draw()
    assert any(
        text.get_text().startswith("_$a^{$") for text in figure.axes[0].get_legend().get_texts()
    )


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("rows", [6, 300_000])
def test_pages_are_small_and_a_loaded_result_draws_the_same(task, rows, tmp_path):
    result = sw.evaluate(**problem(task, rows, 1))
    for name in ("a.html", "a.json"):
        result.save(tmp_path / name)
    sw.load(tmp_path / "a.json").save(tmp_path / "b.html")
    assert (tmp_path / "a.html").read_text() == (tmp_path / "b.html").read_text()
    assert (tmp_path / "a.html").stat().st_size < 500_000


def test_plot_uses_the_given_axes_and_lists_its_kinds():
    result = sw.evaluate(**problem("multiclass", 100, 0))
    axes = matplotlib.figure.Figure().add_subplot()
    assert result.plot("confusion", ax=axes) is axes.figure
    assert len(axes.patches) > 1
    with pytest.raises(sw.InputError, match="'roc', 'precision_recall'"):
        result.plot("pie")


def test_a_plot_of_ranges_keeps_what_tells_its_rows_apart():
    axes = matplotlib.figure.Figure().add_subplot()
    result_of("tie").plot("differences", ax=axes)
    assert axes.get_yticklabels()[-1].get_text().endswith("(beaten)")


def test_markdown_gives_a_finding_its_title_and_its_code(tmp_path):
    result_of("tie").save(path := tmp_path / "tie.md")
    (line,) = [line for line in path.read_text().splitlines() if line.endswith("(miscalibrated)")]
    assert line.startswith("- **Warning: The probabilities do not mean what they say.**")
