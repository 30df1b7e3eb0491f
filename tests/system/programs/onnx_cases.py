"""Prints, as cases, those of ONNX's published test vectors that one of our ops can state.

onnx_cases.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import onnx
from case_file import print_case, tensor
from onnx import numpy_helper


def nhwc(array):
    """From NCHW, or from NCW with a height of 1."""
    return np.moveaxis(array if array.ndim == 4 else array[:, :, None], 1, 3)


def windows(attributes, a, out, taps):
    """Whatever the mode, the padding at the end is as much as the last window reaches."""
    missing = 4 - a.ndim
    stride, dilation = ([1] * missing + attributes.get(key, [1] * (2 - missing)) for key in ("strides", "dilations"))
    before, padding = [0] * missing + attributes.get("pads", [0, 0]), []
    for axis in range(2):
        reach = (nhwc(out).shape[1 + axis] - 1) * stride[axis] + (taps[axis] - 1) * dilation[axis] + 1
        lacking = max(reach - nhwc(a).shape[1 + axis], 0)
        first = {b"SAME_UPPER": lacking // 2, b"SAME_LOWER": -(-lacking // 2)}.get(
            attributes.get("auto_pad"), before[axis]
        )
        padding += [first, max(lacking - first, 0)]
    return {"stride": stride, "dilation": dilation, "padding": padding}


def convolution(kind, attributes, inputs, out):
    if kind == "QLinearConv":
        a, a_scale, a_zero, b, b_scale, b_zero, out_scale, out_zero, *bias = inputs
        quantisation = [
            (float(s.item()), z.item()) for s, z in [(a_scale, a_zero), (b_scale, b_zero), (out_scale, out_zero)]
        ]
    else:
        a, b, *bias = inputs
        zeros = [z.item() for z in bias] if kind == "ConvInteger" else []
        quantisation, bias = [(None, z) for z in [*zeros, 0, 0, 0]], [] if zeros else bias
    params = {**windows(attributes, a, out, nhwc(b).shape[1:3]), "groups": attributes.get("group", 1)}
    tensors = {name: tensor(nhwc(x), *q) for name, x, q in zip(("a", "b", "out"), (a, b, out), quantisation)}
    tensors.update(zip(["bias"], map(tensor, bias)))
    return "conv2d", {**params, "rounding": "fp32"} if kind == "QLinearConv" else params, tensors


def pool(kind, attributes, inputs, out):
    taps = ([1] + attributes.get("kernel_shape", list(inputs[0].shape[2:])))[-2:]
    params = {**windows(attributes, inputs[0], out, taps), "window": taps, "average": "Average" in kind}
    return "pool2d", params, {"a": tensor(nhwc(inputs[0])), "out": tensor(nhwc(out))}


def as_case(kind, attributes, inputs, out):
    a = inputs[0]
    if kind in ("Conv", "ConvInteger", "QLinearConv") and a.ndim <= 4:
        return convolution(kind, attributes, inputs, out)
    if kind.removeprefix("Global") in ("MaxPool", "AveragePool") and a.ndim <= 4:
        return None if attributes.get("count_include_pad") else pool(kind, attributes, inputs, out)
    if kind in ("Add", "Sub") and a.dtype == np.float32 and not attributes:
        return "qadd", {"subtract": kind == "Sub"}, {"a": tensor(a), "b": tensor(inputs[1]), "out": tensor(out)}
    if kind == "ReduceMean":
        shape = a.mean(tuple(attributes.get("axes", range(a.ndim))), keepdims=True).shape
        return "reduce", {}, {"a": tensor(a), "out": tensor(out.reshape(shape))}
    if kind == "Softmax" and attributes.get("axis", -1) % a.ndim == a.ndim - 1:
        return "softmax", {}, {"a": tensor(a), "out": tensor(out)}
    if kind == "QuantizeLinear" and inputs[1].size == 1:
        return "convert", {"rounding": "even"}, {"a": tensor(a), "out": tensor(out, inputs[1].item(), inputs[2])}
    if kind == "DequantizeLinear" and inputs[1].size == 1:
        return "convert", {}, {"a": tensor(a, inputs[1].item(), inputs[2]), "out": tensor(out)}
    return None


def main():
    for path in sorted(Path(sys.argv[1]).glob("*/*/model.onnx")):
        graph, data = onnx.load(str(path)).graph, path.parent / "test_data_set_0"
        kind = graph.node[0].op_type
        wanted = ("Conv", "Pool", "Add", "Sub", "ReduceMean", "Softmax", "uantizeLinear")
        if len(graph.node) != 1 or not any(part in kind for part in wanted) or "" in graph.node[0].input:
            continue
        values = {x.name: x for x in graph.initializer}
        for at, x in enumerate([x for x in graph.input if x.name not in values]):
            values[x.name] = onnx.load_tensor(str(data / f"input_{at}.pb"))
        inputs = [numpy_helper.to_array(values[name]) for name in graph.node[0].input]
        out = numpy_helper.to_array(onnx.load_tensor(str(data / "output_0.pb")))
        attributes = {x.name: onnx.helper.get_attribute_value(x) for x in graph.node[0].attribute}
        case = inputs[0].size + out.size <= 10000 and as_case(kind, attributes, inputs, out)  # all become C source
        if case:
            print_case("onnx/" + path.parent.name, "ONNX", *case)


main()
