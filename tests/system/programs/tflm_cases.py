"""Prints random cases whose results come from TensorFlow Lite Micro's reference kernels.

tflm_cases.py SEED COUNT
"""

import random
import sys

import numpy as np
from case_file import print_case, tensor
from tflite_models import Model, Tensor, near, quantised, schema


def run(name, inputs, constants, out, options=None, **fields):
    """Runs a model of one operator, and leaves its result in out."""
    model = Model(inputs)
    model.run([model.add(name, [*inputs, *constants], [out], options, **fields)])


def activation(out):
    """Returns a fused activation, and the limits that it stands for."""
    six = out.zero_point + int(np.float32(6) / np.float32(out.scale) + np.float32(0.5))
    kinds = schema.ActivationFunctionType
    relus = [(kinds.RELU, {"min": out.zero_point}), (kinds.RELU6, {"min": out.zero_point, "max": min(six, 127)})]
    return random.choice([(kinds.NONE, {}), *relus])


def windows(dilates):
    """Returns the parameters, the filter's sides, the image's, out's, and TensorFlow Lite's options."""
    same, taps = random.random() < 0.6, [random.choice([1, 2, 3, 3, 5]) for _ in range(2)]
    stride = [random.choice([1, 1, 2, 3]) for _ in range(2)]
    dilation = [random.choice([1, 1, 2]) if dilates else 1 for _ in range(2)]
    spans = [1 if same else (f - 1) * d + 1 for f, d in zip(taps, dilation)]
    sides = [span + random.randint(0, 5) for span in spans]
    outputs = [(side - span) // s + 1 for side, span, s in zip(sides, spans, stride)]
    options = {"strideH": stride[0], "strideW": stride[1]}
    options["padding"] = schema.Padding.SAME if same else schema.Padding.VALID
    if dilates:
        options.update(dilationHFactor=dilation[0], dilationWFactor=dilation[1])
    return {"same": same, "stride": stride, "dilation": dilation}, taps, sides, outputs, options


def convolution(depthwise=False):
    params, taps, sides, outputs, options = windows(dilates=True)
    groups = random.randint(1, 19) if depthwise else random.choice([1, 1, 1, 2])
    channels = 1 if depthwise else random.randint(1, 5)
    n = groups * (random.choice([1, 1, 2]) if depthwise else random.randint(1, 10))
    a = quantised((random.choice([1, 1, 2]), *sides, groups * channels))
    scales = [near(0.004, 2) for _ in range(n)]
    b = quantised((1, *taps, n) if depthwise else (n, *taps, channels))
    b.scale, b.zero_point, b.channel_axis = scales, 0, 3 if depthwise else 0
    bias = Tensor(np.random.randint(-20000, 20000, n, np.int32), [a.scale * scale for scale in scales])
    out = quantised((a.data.shape[0], *outputs, n), near(a.scale * (taps[0] * taps[1] * channels) ** 0.5 * 0.7, 2))
    options["fusedActivationFunction"], limits = activation(out)
    if depthwise:
        run("DEPTHWISE_CONV_2D", [a], [b, bias], out, "DepthwiseConv2DOptions", depthMultiplier=n // groups, **options)
    else:
        run("CONV_2D", [a], [b, bias], out, "Conv2DOptions", **options)
    params.update(limits, groups=groups, depthwise=depthwise)
    return "conv2d", params, {"a": a, "b": b, "bias": Tensor(bias.data), "out": out}


def depthwise_convolution():
    return convolution(depthwise=True)


def pool():
    params, taps, sides, outputs, options = windows(dilates=False)
    a, average = quantised((1, *sides, random.randint(1, 19))), random.random() < 0.6
    out = Tensor(np.zeros((1, *outputs, a.data.shape[3]), np.int8), a.scale, a.zero_point)
    options["fusedActivationFunction"], limits = activation(out)
    code = "AVERAGE_POOL_2D" if average else "MAX_POOL_2D"
    run(code, [a], [], out, "Pool2DOptions", filterHeight=taps[0], filterWidth=taps[1], **options)
    return "pool2d", {**params, **limits, "window": taps, "average": average}, {"a": a, "out": out}


def small_shape():
    return [random.randint(1, 3) for _ in range(random.randint(0, 3))] + [random.randint(1, 40)]


def binary():
    kind, shape = random.choice(["Add", "Add", "Sub", "Mul"]), small_shape()
    a, b = quantised(shape), quantised([1 if random.random() < 0.2 else size for size in shape])
    out = quantised(shape, near(a.scale * b.scale * 100 if kind == "Mul" else a.scale + b.scale))
    a, b = random.sample([a, b], 2)
    fused, limits = activation(out)
    run(kind.upper(), [a, b], [], out, kind + "Options", fusedActivationFunction=fused)
    params = {"rounding": "double"} if kind == "Mul" else {"subtract": kind == "Sub"}
    return "qmul" if kind == "Mul" else "qadd", {**params, **limits}, {"a": a, "b": b, "out": out}


def mean():
    shape = small_shape()
    axes = random.sample(range(len(shape)), random.randint(1, len(shape)))
    a = quantised(shape)
    out = quantised([1 if axis in axes else size for axis, size in enumerate(shape)], near(a.scale))
    run("MEAN", [a], [Tensor(np.array(axes, np.int32))], out, "ReducerOptions", keepDims=True)
    return "reduce", {}, {"a": a, "out": out}


def softmax():
    a, beta = quantised((random.randint(1, 3), random.choice([1, 2, 10, 37, 300])), near(0.05, 4)), near(1)
    out = Tensor(np.zeros_like(a.data), 1 / 256, -128)
    run("SOFTMAX", [a], [], out, "SoftmaxOptions", beta=beta)
    return "softmax", {"beta": beta}, {"a": a, "out": out}


def conversion():
    pairs = [("f", np.int8), ("f", np.int16), (np.int8, "f"), (np.int16, "f"), (np.uint8, "f"), (np.int8, np.int8)]
    pairs += [(np.int8, np.uint8), (np.uint8, np.int8), (np.int8, np.int16), (np.int16, np.int8)]
    (source, target), shape = random.choice(pairs), small_shape()
    floats = Tensor((np.random.randint(-999, 999, shape) / 128).astype(np.float32))
    a = floats if source == "f" else quantised(shape, dtype=source)
    out = floats if target == "f" else quantised(shape, near(9) if source == np.int16 else None, target)
    run("DEQUANTIZE" if target == "f" else "QUANTIZE", [a], [], out)
    return "convert", {}, {"a": a, "out": out}


def table():
    """The table is what the operator makes of every byte."""
    code, scale, zero_point = random.choice([("LOGISTIC", 1 / 256, -128), ("TANH", 1 / 128, 0)])
    a = quantised(small_shape())
    every = Tensor(np.arange(256).astype(np.int8), a.scale, a.zero_point)
    entries, out = Tensor(every.data, scale, zero_point), Tensor(a.data, scale, zero_point)
    run(code, [every], [], entries)
    run(code, [a], [], out)
    return "lookup", {"table": entries.data.tolist()}, {"a": a, "out": out}


def main():
    seed, count = map(int, sys.argv[1:])
    random.seed(seed)
    np.random.seed(seed)
    makers = [convolution, depthwise_convolution, binary] * 2 + [pool, mean, softmax, conversion, table]
    for number in range(count):
        op, params, tensors = makers[number % len(makers)]()
        described = {name: tensor(x.data, x.scale, x.zero_point) for name, x in tensors.items()}
        print_case(f"tflm/{op}-{number}", "TensorFlow Lite Micro", op, params, described)


main()
