"""Real libraries in a working folder: their files, their own data, late imports and threads."""

import pytest

from tests.helpers import unpassed
from tests.sandbox.test_workspace import course_with, graded

pytestmark = pytest.mark.slow

YAML = """
    function: f
    modules: [{modules}]
    limits: {{call_seconds: 10, memory_mib: 1024}}
    checks: [{{id: a, cases: [{{args: [], public: true}}]}}]
"""
USES = {
    "pandas": """
        import numpy as np, pandas as pd
        def f():
            table = pd.read_csv("d.csv", memory_map=True)
            table.to_csv("e.csv.gz"); table.to_json("e.json"); table.to_pickle("e.pkl")
            np.save("a", table.to_numpy()); np.savez_compressed("b", x=np.loadtxt("d.csv", str))
            moment = pd.Timestamp("2020-01-01", tz="Europe/Moscow").tz_convert("Asia/Tokyo")
            mapped = np.load("a.npy", mmap_mode="r")
            assert not mapped.flags.writeable
            return int(mapped.sum()), str(moment), pd.read_csv("e.csv.gz").to_html()
    """,
    "PIL, cv2": """
        import cv2, numpy as np
        from PIL import Image, ImageDraw
        def f():
            cv2.setNumThreads(4)
            picture = Image.new("RGB", (640, 480), "red")
            ImageDraw.Draw(picture).text((0, 0), "cat")
            sums = []
            for name in "a.png", "a.jpg", "a.bmp", "a.tiff", "a.webp", "a.ppm":
                picture.save(name)
                cv2.imwrite("b" + name, cv2.GaussianBlur(cv2.imread(name), (9, 9), 0))
                sums.append(int(np.asarray(Image.open("b" + name)).sum()))
            return sums
    """,
    "sklearn": """
        import numpy as np, scipy.fft, scipy.spatial
        from sklearn import cluster, datasets, ensemble, model_selection, neighbors
        def f():
            x, y = datasets.load_iris(return_X_y=True)
            found = [len(datasets.load_digits().data)]
            for jobs in -1, 3:
                forest = ensemble.RandomForestClassifier(5, n_jobs=jobs, random_state=0)
                found += model_selection.cross_val_score(forest, x, y, n_jobs=jobs).tolist()
                found += neighbors.KNeighborsClassifier(n_jobs=jobs).fit(x, y).predict(x).tolist()
                found += scipy.spatial.KDTree(x).query(x, workers=jobs)[1].tolist()
                found.append(abs(scipy.fft.fft2(np.ones((512, 512)), workers=jobs)).max().item())
            return found, cluster.KMeans(3, random_state=0).fit(x).labels_.tolist()
    """,
    "torch": """
        import torch
        def f():
            torch.set_num_threads(3)
            torch.save(torch.ones(600, 600), "t.pt")
            loader = torch.utils.data.DataLoader(torch.load("t.pt"), 300, num_workers=2)
            return [(batch @ batch.T).sum().item() for batch in loader]
    """,
}


@pytest.mark.parametrize("modules", USES)
def test_a_library_gives_what_it_gives_the_reference(tmp_path, modules):
    pytest.importorskip(modules.split()[-1])
    yaml = YAML.format(modules=modules) + "    files: [d.csv]"
    report = graded(
        course_with(tmp_path, yaml, USES[modules], {"d.csv": "a,b\n1,2\n"}), USES[modules]
    )
    assert report.status == "passed", report


@pytest.mark.parametrize(
    "where",
    [
        "files: [data], checks: [{id: a, cases: [{args: []}]}]",
        "checks: [{id: a, cases: [{args: [], files: [data]}]}]",
    ],
)
def test_c_code_can_rewrite_a_linked_file_that_the_reference_rewrites(tmp_path, where):
    cv2, numpy = pytest.importorskip("cv2"), pytest.importorskip("numpy")
    picture = cv2.imencode(".bmp", numpy.zeros((2, 2), "uint8"))[1].tobytes()
    source = "import cv2\ndef f(): cv2.imwrite('data/z.bmp', 255 - cv2.imread('data/z.bmp', 0))"
    files = {f"data/{name}.bmp": picture for name in (*range(130), "z")}
    yaml = f"{{function: f, modules: [cv2], compare: files, {where}}}"
    course = course_with(tmp_path, yaml, source, files)
    assert graded(course, source).status == "passed"
    assert unpassed(graded(course, "def f(): pass")) == {"a": "failed"}
    assert (course / "cases/task/data/z.bmp").read_bytes() == picture


def test_a_package_that_is_not_listed_seems_not_installed_to_a_library(tmp_path):
    pytest.importorskip("scipy")
    source = "from pandas import Series as S\ndef f(): return S([1, 2]).corr(S([2, 1]), 'kendall')"
    course = course_with(tmp_path, YAML.format(modules="pandas") + "    files: []", source)
    assert "No module named 'scipy'" in graded(course, source).checks[0].message


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("sklearn", "from sklearn.datasets import load_iris\ndef f(): return load_iris().data"),
        ("pandas", "import pandas\ndef f(): return str(pandas.Timestamp(0, tz='Europe/Moscow'))"),
        ("zoneinfo", "import zoneinfo\nZ = zoneinfo.ZoneInfo('Asia/Tokyo')\ndef f(): return Z.key"),
    ],
)
def test_a_reference_that_reads_a_librarys_data_brings_a_folder(tmp_path, module, source):
    pytest.importorskip(module)
    course = course_with(tmp_path, YAML.format(modules=module), source)
    for _cached in range(2):
        assert graded(course, source).status == "passed"


def test_without_a_folder_several_jobs_work_and_files_stay_refused(tmp_path):
    pytest.importorskip("sklearn")
    source = """
        import numpy as np, scipy.fft
        from sklearn.cluster import KMeans
        from sklearn.ensemble import RandomForestClassifier
        def f():
            KMeans(2).fit(np.eye(4))
            scipy.fft.fft2(np.eye(512), workers=-1)
            forest = RandomForestClassifier(5, n_jobs=-1, random_state=0)
            return forest.fit(np.eye(4), [0, 1, 0, 1]).predict(np.eye(4)).tolist()
    """
    course = course_with(tmp_path, YAML.format(modules="sklearn"), source)
    assert graded(course, source).status == "passed"
    assert graded(course, source.replace("-1", "2")).status == "passed"
    assert unpassed(graded(course, "import numpy\ndef f(): numpy.save('a', 1)")) == {"a": "error"}
