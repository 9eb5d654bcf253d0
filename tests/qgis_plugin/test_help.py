"""The pages that the Help button opens."""

import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from every_algorithm import filtering_algorithms
from qgis.PyQt.QtCore import QUrl
from toolbox import algorithm


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.path, self.text, self.tags, self.links, self.anchors = path, "", set(), [], {""}
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("href", "src")]
        self.anchors |= {value for key, value in attributes if key == "id"}

    def handle_data(self, data):
        self.text += data


def page_of(one):
    return Page(Path(QUrl(one.helpUrl()).toLocalFile()))


def test_every_page_describes_its_algorithm_and_each_parameter(toolbox):
    for one in filtering_algorithms():
        text = page_of(one).text
        for expected in [one.displayName(), one.id(), *one.shortHelpString().splitlines()]:
            assert expected in text
        for parameter in one.parameterDefinitions()[1:-1]:
            assert parameter.name() in text
            assert parameter.help() in text


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("slope", "atan √g"),
        ("tri", "√Σ(v − c)²"),
        ("vrm", "mean unit normal"),
        ("sky_view", "1 − sin max(H, 0)"),
        ("smooth_terrain", "cos φ"),
        ("fill_voids", "1/(de)"),
        ("texture", "Σ P |i − j|"),
        ("entropy", "−Σ f ln f"),
        ("despike", "|c − median| > max(threshold"),
        ("guided", "a = cov(G, I)"),
        ("correlation", "where either input is constant"),
        ("lee", "w = 1 − Cu²/Ci²"),
        ("lee_sigma", "MMSE(the window's cells"),
        ("formula", "100*mean(v<c)"),
        ("formula", "c==max(v)&&c>5"),
    ],
)
def test_a_page_has_the_manuals_definition(toolbox, name, formula):
    assert formula in page_of(algorithm(name)).text


def test_a_formulas_page_explains_its_names_once(toolbox):
    formula = algorithm("formula")
    assert page_of(formula).text.count(formula.parameterDefinition("EXPR").help()) == 1


def test_the_page_on_storing_layers_has_the_manuals_section_on_sharing(toolbox):
    page = page_of(algorithm("store_layers"))
    assert "Send the folder with its .aux.xml files" in page.text
    assert page.links == ["qgis-layers.html"]


def test_pages_are_plain_and_link_only_to_one_another(toolbox):
    folder = {page_of(one).path.parent for one in filtering_algorithms()}.pop()
    pages = {path.name: Page(path) for path in folder.iterdir()}
    known = "html head meta title style body h1 h2 h3 p b a br code pre ol ul li table thead tr td"
    for page in pages.values():
        assert page.tags <= set(known.split()), page.path
        assert not re.search(r"\.md\b|`|\|---", page.text), page.path
        for link in page.links:
            target, _, anchor = link.partition("#")
            assert anchor in pages[target].anchors, link
    assert "code" in pages["terrain.html"].tags
    assert "terrain.html" in pages["algorithm-slope.html"].links
