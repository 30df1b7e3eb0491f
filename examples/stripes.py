"""Makes stripes.tflite, a tiny int8 network that tells which way the stripes of an 8x8 image run. Its weights are set
here and not trained. It needs PyPI's tflite-micro.

    python3 examples/stripes.py
"""

import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests/system/programs"))

from tflite_models import Model, Tensor, schema


def activations(name, shape, scale):
    return Tensor(np.zeros(shape, np.int8), scale, -128, name=name)


def weights(name, values):
    return Tensor((127 * np.array(values)).astype(np.int8), 1 / 127, name=name)


image = activations("image", (1, 8, 8, 1), 1 / 255)
model = Model([image])

# The difference between neighbours across, and down, in either direction.
across, down = np.array([[1, -1], [0, 0]]), np.array([[1, 0], [-1, 0]])
filters = weights("filters", np.stack([across, -across, down, -down])[..., None])
options = {"strideH": 1, "strideW": 1, "padding": schema.Padding.VALID}
options["fusedActivationFunction"] = schema.ActivationFunctionType.RELU
edges = model.add(
    "CONV_2D", [image, filters], [activations("edges", (1, 7, 7, 4), 1 / 255)], "Conv2DOptions", **options
)

axes = Tensor(np.array([1, 2], np.int32), name="axes")
energy = model.add("MEAN", [edges, axes], [activations("energy", (1, 4), 1 / 255)], "ReducerOptions")
votes = weights("votes", [[1, 1, 0, 0], [0, 0, 1, 1]])
scores = model.add(
    "FULLY_CONNECTED", [energy, votes], [activations("scores", (1, 2), 1 / 255)], "FullyConnectedOptions"
)
odds = model.add(
    "SOFTMAX", [scores], [activations("vertical_or_horizontal", (1, 2), 1 / 256)], "SoftmaxOptions", beta=4
)
(HERE / "stripes.tflite").write_bytes(model.to_bytes([odds]))
