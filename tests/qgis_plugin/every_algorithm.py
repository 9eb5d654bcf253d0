"""Values with which each algorithm runs, and the filters that they stand for."""

KERNEL = "[[0,-1,0],[-1,5,-1],[0,-1,2]]"
REQUIRED = {
    "percentile": {"Q": 80},
    "bilateral": {"SIGMA_VALUE": 30},
    "convolve": {"KERNEL": KERNEL},
    "fraction": {"CLASSES": 5},
    "correlation": {"WITH_BAND": 2},
    "guided": {"EPSILON": 9},
    "texture": {"LOW": 0, "HIGH": 20},
    "formula": {"EXPR": "(c<5||c>9&&c!=12?mean(v):c)"},
}
SEVERAL = {
    "chain": ({"FILTERS": "median|sobel"}, ["median", "sobel"]),
    "feature_stack": (
        {"FILTERS": "max, tpi", "WINDOWS": "3, 5"},
        ["max,size=[3,5];tpi,size=[3,5]"],
    ),
}


def filtering_algorithms():
    from qgis.core import QgsApplication

    provider = QgsApplication.processingRegistry().providerById("gpufilter")
    found = [one for one in provider.algorithms() if one.parameterDefinition("OVERVIEWS")]
    assert len(found) >= 55
    return found


def example(algorithm):
    """Its parameters, and their chain. A window is not the default one."""
    name = algorithm.name()
    if name in SEVERAL:
        return SEVERAL[name]
    parameters = dict(REQUIRED.get(name, {}))
    if algorithm.parameterDefinition("SIZE"):
        parameters["SIZE"] = 5
    elif algorithm.parameterDefinition("RADIUS"):
        parameters["RADIUS"] = "120m"
    options = (f"{key.removesuffix('_BAND')}={value}" for key, value in parameters.items())
    return parameters, [",".join([name, *options])]
