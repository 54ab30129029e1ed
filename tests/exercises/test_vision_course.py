"""The references of the small vision exercises, each against an oracle that works another way."""

import io
import math
import runpy
import statistics
import sys
from fractions import Fraction
from itertools import combinations, product
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from grader.course import Course

ROOT = Course().root
seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def run_reference(exercise, **known):
    return runpy.run_path(str(ROOT / "reference" / f"{exercise}.py"), known)


def boxes(least_side):
    corner, side = st.integers(-2, 2), st.integers(least_side, 4)
    return st.builds(lambda x, y, w, h: (x, y, x + w, y + h), corner, corner, side, side)


def images(max_dims=2):
    return arrays(np.uint8, array_shapes(min_dims=2, max_dims=max_dims, max_side=6))


def iou_by_counting_squares(a, b):
    ours, theirs = (set(product(range(x1, x2), range(y1, y2))) for x1, y1, x2, y2 in (a, b))
    return Fraction(len(ours & theirs), len(ours | theirs) or 1)


@seeded
@given(boxes(0), boxes(0), st.sampled_from([1, 0.125]))
def test_iou_counts_squares_at_any_scale(a, b, scale):
    scaled = ([value * scale for value in box] for box in (a, b))
    assert run_reference("iou")["iou"](*scaled) == pytest.approx(iou_by_counting_squares(a, b))


@pytest.fixture(scope="module")
def nms():
    provided = {}
    exec(yaml.safe_load((ROOT / "cases/nms/exercise.yaml").read_bytes())["given"], provided)
    return run_reference("nms", iou=provided["iou"])["nms"]


@seeded
@given(st.lists(st.tuples(boxes(1), st.integers(-1, 1)), max_size=8), st.integers(0, 8))
def test_nms_keeps_just_the_boxes_that_no_kept_box_beats(nms, found, eighths):
    def precedes(i, j):
        return (found[i][1], j) > (found[j][1], i)

    def beats(i, j):
        return precedes(i, j) and 8 * iou_by_counting_squares(found[i][0], found[j][0]) > eighths

    kept = nms([box for box, _ in found], [score for _, score in found], eighths / 8)
    assert set(kept) == {j for j in range(len(found)) if not any(beats(i, j) for i in kept)}
    assert all(precedes(i, j) for i, j in combinations(kept, 2))


@seeded
@given(images(), st.data())
def test_convolve_obeys_the_convolution_theorem(image, data):
    height, width = (data.draw(st.integers(1, side)) for side in image.shape)
    kernel = data.draw(arrays(np.float64, (height, width), elements=st.floats(-4, 4)))
    circular = np.fft.ifft2(np.fft.fft2(image) * np.fft.fft2(kernel, image.shape)).real
    answer = run_reference("convolve")["convolve"](image, kernel)
    assert answer == pytest.approx(circular[height - 1 :, width - 1 :], abs=1e-6)


@seeded
@given(images())
@example(np.array([[0, 1, 2, 2, 2, 2, 2]], np.uint8))  # the second level becomes 42.5
def test_equalize_histogram_follows_the_formula_in_fractions(image):
    pixels = image.ravel().tolist()
    brighter = [level for level in pixels if level > min(pixels)]

    def equalized(level):
        share = Fraction(sum(other <= level for other in brighter), len(brighter))
        return math.floor(255 * share + Fraction(1, 2))

    answer = run_reference("equalize_histogram")["equalize_histogram"](image)
    assert (answer.dtype, answer.shape) == (np.uint8, image.shape)
    assert answer.ravel().tolist() == (list(map(equalized, pixels)) if brighter else pixels)


@seeded
@given(images(max_dims=3))
def test_flip_in_place_reverses_each_row(image):
    mirrored = [row[::-1] for row in image.tolist()]
    assert run_reference("flip_in_place")["flip_in_place"](image) is None
    assert image.tolist() == mirrored


@seeded
@given(st.lists(st.floats(-9, 9), min_size=1), st.sampled_from([0, 1e8]))
def test_running_stats_agrees_with_the_statistics_module(deviations, offset):
    stats, values = run_reference("running_stats")["RunningStats"](), []
    for refused in (stats.mean, stats.variance):
        with pytest.raises(ValueError):
            refused()
    for deviation in deviations:
        values.append(offset + deviation)
        stats.add(values[-1])
        for bad in (math.nan, math.inf, -math.inf):
            with pytest.raises(ValueError):
                stats.add(bad)
        exact = len(values), statistics.mean(values), statistics.pvariance(values)
        assert (stats.count, stats.mean(), stats.variance()) == pytest.approx(exact, abs=1e-6)


def test_conv_output_size_counts_the_windows(monkeypatch, capsys):
    for *sides, kernel, stride, padding, dilation in product(
        (1, 4, 9), (2, 7), (1, 2, 3), (1, 3), (0, 2), (1, 3)
    ):
        text = f"{sides[0]} {sides[1]}\n{kernel} {stride} {padding} {dilation}\n"
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        run_reference("conv_output_size")
        padded = (range(-padding, side + padding) for side in sides)
        height, width = (
            sum(len(axis[start::dilation]) >= kernel for start in range(0, len(axis), stride))
            for axis in padded
        )
        wanted = f"{height} {width}" if height and width else "impossible"
        assert capsys.readouterr().out == wanted + "\n"


@seeded
@given(images())
def test_find_peak_points_at_the_greatest_value(image):
    heatmap = image - 128.0
    assert heatmap[run_reference("find_peak")["find_peak"](heatmap.tolist())] == heatmap.max()


@seeded
@given(images(), st.integers(1, 9))
def test_letterbox_agrees_with_a_loop_over_pixels(tmp_path_factory, grey, size):
    source, ours, theirs = (tmp_path_factory.getbasetemp() / f"{name}.png" for name in "abc")
    Image.fromarray(np.dstack([grey, ~grey, grey // 2])).save(source)
    resizing = SimpleNamespace(**runpy.run_path(str(ROOT / "cases/letterbox/resizing.py")))
    with patch.dict(sys.modules, resizing=resizing):
        run_reference("letterbox")["letterbox"](source, ours, size)
    by_loops = runpy.run_path(str(ROOT / "submissions/letterbox/pixel_loops.py"))["letterbox"]
    by_loops(source, theirs, size)
    with Image.open(ours) as one, Image.open(theirs) as other:
        assert np.array_equal(one, other)
