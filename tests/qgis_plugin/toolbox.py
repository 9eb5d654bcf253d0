"""Runs algorithms and builds models, in the QGIS of this process."""

import shutil
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelOutput,
    QgsProcessingUtils,
    QgsProject,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source


def algorithm(name):
    found = QgsApplication.processingRegistry().createAlgorithmById(
        name if ":" in name else f"gpufilter:{name}"
    )
    assert found is not None, name
    return found


def algorithms():
    return QgsApplication.processingRegistry().providerById("gpufilter").algorithms()


class Toolbox:
    def __init__(self):
        self.project = QgsProject.instance()
        self.context = QgsProcessingContext()
        self.context.setProject(self.project)
        self.feedback = QgsProcessingFeedback()

    def refusal(self, name, **parameters):
        """The message of checkParameterValues, or None if it finds no fault."""
        parameters = {"INPUT": "in.tif", "OUTPUT": "out.vrt"} | parameters
        accepted, message = algorithm(name).checkParameterValues(parameters, self.context)
        return None if accepted else message

    def run_unchecked(self, name, **parameters):
        """As in a model, where no one calls checkParameterValues."""
        parameters = {"INPUT": "in.tif", "OUTPUT": "out.vrt"} | parameters
        run = algorithm(name).run
        return run(parameters, self.context, self.feedback, {}, False)[0].get("OUTPUT")

    def run(self, name, **parameters):
        refusal = self.refusal(name, **parameters)
        assert refusal is None, refusal
        return self.run_unchecked(name, **parameters)

    def log(self):
        return self.feedback.textLog()


def temporary(name):
    return QgsProcessingUtils.generateTempFilename(name)


def end_session(toolbox):
    toolbox.context.temporaryLayerStore().removeAllMapLayers()
    for folder in Path(QgsProcessingUtils.tempFolder()).iterdir():
        shutil.rmtree(folder)


def result_of(step):
    return Source.fromChildOutput(step, "OUTPUT")


def add_step(model, step, name, parameters, output=None):
    child = QgsProcessingModelChildAlgorithm(name)
    child.setChildId(step)
    child.setDescription(child.algorithm().displayName())
    for key, value in parameters.items():
        source = value if isinstance(value, Source) else Source.fromStaticValue(value)
        child.addParameterSources(key, [source])
    if output:
        final = QgsProcessingModelOutput(output, output)
        final.setChildOutputName("OUTPUT")
        child.setModelOutputs({output: final})
    model.addChildAlgorithm(child)
    model.updateDestinationParameters()


def new_model():
    return QgsProcessingModelAlgorithm("test")
