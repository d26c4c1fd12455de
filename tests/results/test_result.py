import subprocess
import sys

from tests import sample_results as results


def test_evaluating_printing_and_reporting_load_no_heavy_library():
    code = (
        "import sys; from tests.sample_results import evaluate; result = evaluate('lda');"
        "repr(result); result.to_html();"
        "print([name for name in ('matplotlib', 'mlflow', 'prefect') if name in sys.modules])"
    )
    root = results.__file__.rpartition("tests")[0]
    done = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


def test_the_report_is_written_as_utf_8(tmp_path):
    page = results.many_classes().to_html(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_bytes().decode() == page


def test_a_notebook_shows_the_leaderboard_as_text_that_mathjax_leaves_alone():
    shown = results.hostile()._repr_html_()
    assert "<td>&lt;script&gt;alert(1)&lt;/script&gt;</td>" in shown
    assert "mathjax_ignore" in shown
    assert "<html" not in shown
