"""The algorithms' parameters, as scripts and models rely on them. Run it to record new ones."""

import json
from pathlib import Path

RECORD = Path(__file__).with_suffix(".jsonl")
KEYS = ("default", "options", "allow_multiple", "uses_static_strings", "data_type", "min", "max")


def describe(parameter):
    stored = parameter.toVariantMap() | {"default": parameter.defaultValue()}
    optional = bool(parameter.flags() & parameter.Flag.FlagOptional)
    kept = {key: stored[key] for key in KEYS if stored.get(key) is not None}
    return {"name": parameter.name(), "type": parameter.type(), "optional": optional} | kept


def recorded():
    """Pairs of an algorithm's name and one of its parameters."""
    lines = [json.loads(line) for line in RECORD.read_text().splitlines()]
    return [(name, parameter) for parameter, names in lines for name in names.split()]


def record(algorithms):
    """Adds to the record, a line for each parameter with the algorithms that have it."""
    pairs = recorded()
    known = {(name, parameter["name"]) for name, parameter in pairs}
    for one in algorithms:
        new = [
            each for each in one.parameterDefinitions() if (one.name(), each.name()) not in known
        ]
        pairs += [(one.name(), describe(each)) for each in new]
    lines = {}
    for name, parameter in pairs:
        lines.setdefault(json.dumps(parameter), []).append(name)
    RECORD.write_text("".join(f'[{key}, "{" ".join(names)}"]\n' for key, names in lines.items()))


if __name__ == "__main__":
    from qgis.core import QgsApplication
    from toolbox import algorithms

    application = QgsApplication([], False)
    application.initQgis()
    record(algorithms())
