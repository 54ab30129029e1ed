import pytest

from grader.server.web.rendering import formula_html
from tests.helpers import write_course
from tests.server.courses import SMALL
from tests.server.quick import QuickServer

STATEMENT = r"""From $5 to $10.

From 5$ to 7$. Take $2x^2 < y$.

$$\frac{a}{b}$$

![a](<figures/мой план.svg>) ![b](./b.PNG) ![c](exercise.yaml) ![d](../out.png) ![e](link.png)
"""


def test_a_page_has_formulas_and_only_the_images_that_its_statement_names(tmp_path):
    folder = write_course(tmp_path, SMALL) / "cases/task"
    (folder / "figures").mkdir()
    for name in ("figures/мой план.svg", "b.PNG", "ru.png", "hidden.png", "../out.png"):
        (folder / name).write_text(name, "utf-8")
    (folder / "link.png").symlink_to(tmp_path / "reference/task.py")
    (folder / "statement.en.md").write_text(STATEMENT, "utf-8")
    (folder / "statement.ru.md").write_text("![](ru.png)")
    with QuickServer("--course", tmp_path) as server:
        page = server.http.get("/exercises/task").text
        assert "From $5 to $10.</p>\n<p>From 5$ to 7$. Take <math" in page
        assert 'display="block"><mrow><mfrac>' in page
        assert 'src="task/images/b.PNG"' in page
        for name in ("figures/мой план.svg", "b.PNG", "ru.png"):
            image = server.http.get(f"/exercises/task/images/{name}")
            assert image.text == name
            assert image.headers["content-type"].startswith("image/")
            assert image.headers["content-security-policy"].endswith("sandbox")
        for name in ("hidden.png", "exercise.yaml", "..%2Fout.png", "link.png", "%00.png"):
            assert server.http.get(f"/exercises/task/images/{name}").status_code == 404


@pytest.mark.parametrize("latex", [r"\frac{1}", r"\nosuch{x}", "x^", r"\left( x", "x_1_2", "{x"])
def test_a_faulty_formula_shows_as_code(latex):
    assert formula_html(latex, is_block=False) == f"<code>{latex}</code>"


@pytest.mark.parametrize(
    "latex",
    [
        r"\sum_{i=1}^n x_i^2 \le \sqrt[3]{\binom{n}{2}}",
        r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}^T",
        r"\left(\frac{a}{b}\right)^2 + \binom{n}{k}^2 + \log_2 n + f'(x)",
        r"\begin{cases} 1 & \text{если } x > 0 \\ 0 \end{cases}",
        r"\lim_{n \to \infty} \bar{x}_n \bmod \operatorname{rank}_2 A",
    ],
)
def test_ordinary_formulas_are_drawn(latex):
    assert formula_html(latex, is_block=True).startswith("<math")


def test_a_formulas_text_stays_text():
    drawn = formula_html(r"\text{<b>} \le \href{/away}{x}", is_block=False)
    assert "&lt;b&gt;" in drawn
    assert "≤" in drawn
    assert "href" not in drawn
