import io
import warnings
from xml.etree import ElementTree

import matplotlib
import pytest

from edgelark.analysis.drawing import style
from edgelark.analysis.formatting import percent, quantity
from edgelark.analysis.report.sections.assumptions import file_name


def texts(figure):
    root = ElementTree.fromstring(style.to_svg(figure))
    return [node.text for node in root.iterfind(".//{*}text")]


@pytest.mark.parametrize("name", ["_hidden", r"$\frac{$", r"a\$b", "<b>&amp;", "相机"])
def test_a_name_is_drawn_as_it_was_written(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with style.styled():
            figure, (axes,) = style.new_figure()
            shown = style.stacked_bars(axes, [name], {name: [1]}, {name: style.BLUE}, [""])
            style.legend(figure, style.swatches(shown))
        figure.savefig(io.BytesIO(), format="png", dpi=30)
        assert texts(figure).count(name) == 2


def test_the_users_settings_neither_change_nor_matter():
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        with style.styled():
            text = style.new_figure()[0].text(0, 0, "a")
        assert (text.get_usetex(), text.get_fontsize()) == (False, 9.5)
        assert matplotlib.rcParams["font.size"] == 30


def test_a_long_axis_has_round_hours():
    with style.styled():
        figure, (axes,) = style.new_figure()
        axes.set(xlim=(0, 4 * 3600), yticks=[])
        style.unit_axis(axes.xaxis, "Time", "s")
    assert {"0", "1", "4", "Time (h)"} <= set(texts(figure))


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.01234, "s", "12.3 ms"),
        (0.99999, "s", "1 s"),
        (1200, "s", "1,200 s"),
        (38972, "J", "39 kJ"),
        (0, "J", "0 J"),
        (None, "s", "–"),
    ],
)
def test_quantities(value, unit, text):
    assert quantity(value, unit) == text


def test_a_share_is_never_rounded_to_none_or_all():
    shares = 0, 1e-7, 0.1234, 0.99999, 1
    assert [percent(share) for share in shares] == ["0%", "0.00001%", "12.3%", ">99.9%", "100%"]


def test_only_absolute_paths_lose_their_folders():
    given = "/home/a/mine.py:Agent", r"C:\data\sites.csv", "1 Gbit/s"
    assert [file_name(text) for text in given] == ["mine.py:Agent", "sites.csv", "1 Gbit/s"]
