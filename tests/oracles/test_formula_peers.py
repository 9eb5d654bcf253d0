"""Formulas against `gdal raster calc`, SciPy's generic_filter, gdaldem and the catalogue."""

import math
import random
import re

import numpy as np
import pytest
from feature_support import with_gaps
from gdal_features import needs_command
from numpy.testing import assert_allclose
from oracle_support import assert_close, disc, filtered, read, terrain, write
from osgeo import gdal, gdal_array
from scipy import ndimage

OF_ONE = [
    *("abs", "sign", "rint", "sqrt", "exp", "ln", "log", "log2", "log10", "isnan", "isnodata"),
    *("sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
]
OF_TWO = ["atan2", "fmod"]
OF_SEVERAL = ["min", "max", "sum", "avg"]
ARITHMETIC = ["+", "-", "*", "/", "^"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
LOGIC = ["&&", "||"]
CONSTANTS = ["0", "1", "2", "3", "0.5", ".25", "2.", "1e1", "15E-1", "_pi", "_e"]


class RandomText:
    """Strings of operands and operators, so each parser decides for itself how they group."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def formula(self, depth):
        text = self.operand(depth)
        for _ in range(self.random.randrange(3) + (depth > 1)):
            operator = self.random.choice(3 * ARITHMETIC + COMPARISONS + 2 * LOGIC)
            # calc cuts constants to whole numbers where both sides of && or || are constant.
            is_constant = operator not in LOGIC and self.random.random() < 0.3
            right = self.random.choice(CONSTANTS) if is_constant else self.operand(depth)
            text += operator + right
        if depth > 0 and self.random.random() < 0.25:
            text += f" ? {self.formula(depth - 1)} : {self.formula(depth - 1)}"
        return text

    def operand(self, depth):
        sign = self.random.choice(["", "", "", "", "-", "+"])
        if depth == 0 or self.random.random() < 0.6:
            return f"{sign}B{self.random.randint(1, 3)}"
        name = self.random.choice([*OF_ONE, *OF_TWO, *OF_SEVERAL, *[""] * 8])
        count = self.random.randint(2, 4) if name in OF_SEVERAL else 2 if name in OF_TWO else 1
        # calc knows NaN neither as nodata nor in comparisons, and its asinh(-inf) is NaN.
        if name in ("isnan", "isnodata", "asinh"):
            return f"{sign}{name}({self.operand(0)})"
        return f"{sign}{name}({','.join(self.formula(depth - 1) for _ in range(count))})"


@pytest.fixture(scope="module")
def bands(tmp_path_factory):
    """Three of Float64, with ties and zeros. Rows 1 and 2 are row 0, nudged each way."""
    rng = np.random.default_rng(1)
    cells = np.hstack([rng.uniform(-1, 3, (3, 80)), rng.integers(-3, 6, (3, 48)) / 2])
    path = tmp_path_factory.mktemp("formulas") / "bands.tif"
    nudged = cells[:, None] * np.array([[1], [1 + 1e-12], [1 - 1e-12]])
    gdal.Translate(str(path), gdal_array.OpenArray(nudged)).Close()
    return path


def by_calc(formula, path):
    """Its _pi has only 13 digits."""
    text = re.sub(r"B(\d)", r"A[\1]", formula).replace("_pi", repr(math.pi))
    options = {"output_format": "MEM", "output_data_type": "Float64"}
    with gdal.Run("raster calc", input=[f"A={path}"], calc=text, **options) as run:
        return run.Output().ReadAsArray()


@pytest.mark.parametrize(
    "formula",
    [
        *(f"{name}(B1)" for name in [*OF_ONE, "avg"]),
        *(f"{name}(B1,B2)" for name in OF_TWO + OF_SEVERAL),
        *(f"B1{operator}B2" for operator in ARITHMETIC + COMPARISONS + LOGIC),
        "isnan(sqrt(B1))",
    ],
)
@needs_command
def test_each_operation_has_calcs_values_and_domain(bands, formula):
    actual = filtered(f"formula,expr=({formula})", bands)
    assert_allclose(actual, by_calc(formula, bands), rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize("seed", range(4))
@needs_command
def test_random_pointwise_formulas_equal_calcs(bands, seed):
    texts, shares = RandomText(seed), []
    for _ in range(100):
        formula = texts.formula(2)
        expected, *nudged = by_calc(formula, bands)
        actual = filtered(f"formula,expr=({formula})", bands)[0]
        # Rounding decides where a nudge does. And in calc a NaN can turn into a number again.
        compared = np.isclose(nudged, expected, 1e-9, 1e-9, equal_nan=True).all(axis=0)
        compared &= ~np.isnan(actual)
        assert_allclose(actual[compared], expected[compared], 1e-9, 1e-9, err_msg=formula)
        shares.append(compared.mean())
    assert np.mean(shares) > 0.6


# Of a circle of 29 cells, as generic_filter lists them.
DOWN, RIGHT = np.argwhere(disc(3)).T - 3
CENTRE = 14
CALLBACKS = {
    "mean(abs(v-c))": lambda v: np.abs(v - v[CENTRE]).mean(),
    "median(abs(v-c))": lambda v: np.median(np.abs(v - v[CENTRE])),
    "mean(abs(v-median(v)))": lambda v: np.abs(v - np.median(v)).mean(),
    "stddev(v>c?v:c)": lambda v: np.maximum(v, v[CENTRE]).std(),
    "sum(v*(x+2*y))/count(v)": lambda v: (v * (RIGHT + 2 * DOWN)).mean(),
    "max(v-3*d)-at(1,-2)": lambda v: (
        (v - 3 * np.hypot(RIGHT, DOWN)).max() - v[(RIGHT == 1) & (DOWN == -2)][0]
    ),
    "exp(mean(ln(v)))": lambda v: v.prod() ** (1 / v.size),
}


@pytest.mark.parametrize(("dtype", "edge"), [("uint8", "nearest"), ("float32", "reflect")])
@pytest.mark.parametrize("formula", CALLBACKS)
def test_equals_generic_filter(tmp_path, formula, dtype, edge):
    values = terrain(dtype)[:9, :270]
    text = f"formula,radius=3,shape=circle,edge={edge},expr={formula}"
    expected = ndimage.generic_filter(
        values.astype(np.float64), CALLBACKS[formula], footprint=disc(3), mode=edge
    )
    actual = filtered(text, write(tmp_path / "in.tif", values))
    assert_close(actual, expected, 2e-6 * max(values.max(), np.abs(expected).max()))


def test_equals_gdaldems_ruggedness_by_wilson(tmp_path):
    path = write(tmp_path / "in.tif", with_gaps(terrain("float32")).astype("float32"), np.nan)
    gdal.DEMProcessing(str(tmp_path / "tri.tif"), str(path), "TRI", alg="Wilson").Close()
    actual = filtered("formula,expr=sum(abs(v-c))/8,nodata=propagate", path)
    assert_close(actual[1:-1, 1:-1], read(tmp_path / "tri.tif")[1:-1, 1:-1], 1e-4)


LIKENESS = "exp(-d^2/8-(v-c)^2/50)"
NEIGHBOUR = "(isnan(at({0}))?c:at({0}))"
EQUALS = {
    **{f"{name},size=5": f"{name}(v)" for name in ("mean", "sum", "min", "max", "count")},
    **{f"{name},size=7x3": f"{name}(v)" for name in ("stddev", "variance", "median")},
    "tpi,radius=20,shape=circle": "c-mean(v)",
    "tpi,radius=3,shape=annulus,inner=1": "mean(c-v)",
    "range,size=5": "max(v)-min(v)",
    "dev,size=9": "(c-mean(v))/stddev(v)",
    "tri,size=3": "sqrt(sum((v-c)^2))",
    "mad,size=5": "median(abs(v-median(v)))",
    "fraction,size=9,classes=[60,61]": "mean(v==60||v==61)",
    "sum,kernel=[[1,-2,0.5],[0,3,0],[4,0,-1]]": "sum(w*v)",
    "bilateral,size=7,sigma=2,sigma_value=5": f"sum(v*{LIKENESS})/sum({LIKENESS})",
    "laplacian": "+".join(map(NEIGHBOUR.format, ["1,0", "-1,0", "0,1", "0,-1"])) + "-4*c",
}


@pytest.mark.parametrize("edge", ["ignore", "wrap"])
@pytest.mark.parametrize("text", EQUALS)
def test_equals_the_catalogues_filter_among_voids(tmp_path, text, edge):
    values = np.nan_to_num(with_gaps(terrain("int16")), nan=-1).astype("int16")
    path = write(tmp_path / "in.tif", values, nodata=-1)
    window = "".join(re.findall(r",(?:size|radius|shape|inner|kernel)=(?:\[.*\]|\w+)", text))
    expected = filtered(f"{text},edge={edge},type=Float64", path)
    actual = filtered(f"formula{window},edge={edge},expr={EQUALS[text]}", path)
    assert_close(actual, expected, 1e-4 * np.nanmax(np.abs(expected)))
