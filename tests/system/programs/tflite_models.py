"""Builds .tflite files, and runs them with TensorFlow Lite Micro's reference kernels."""

import random
from dataclasses import dataclass

import flatbuffers
import numpy as np
from tflite_micro.python.tflite_micro import runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema


@dataclass(eq=False)
class Tensor:
    data: np.ndarray
    scale: float | list[float] | None = None
    zero_point: int = 0
    channel_axis: int = 0
    name: str = ""

    @property
    def shape(self):
        return self.data.shape

    def in_model(self, buffer):
        described = make("Tensor", shape=list(self.shape), buffer=buffer, name=self.name)
        described.type = getattr(schema.TensorType, self.data.dtype.name.upper())
        if self.scale is not None:
            scales = np.atleast_1d(self.scale).tolist()
            described.quantization = make("QuantizationParameters", scale=scales, quantizedDimension=self.channel_axis)
            described.quantization.zeroPoint = [self.zero_point] * len(scales)
        return described


def make(class_name, **fields):
    made = getattr(schema, class_name + "T")()
    for field, content in fields.items():
        setattr(made, field, content)
    return made


class Model:
    """A tensor that is neither an input nor made by an operator is a constant."""

    def __init__(self, inputs):
        self.inputs, self.nodes = inputs, []

    def add(self, name, inputs, outputs, options=None, **fields):
        self.nodes.append((getattr(schema.BuiltinOperator, name), inputs, outputs, options, fields))
        return outputs[0]

    def to_bytes(self, outputs):
        made = [*self.inputs, *(x for node in self.nodes for x in node[2])]
        tensors = list(dict.fromkeys([*made, *(x for node in self.nodes for x in node[1] if x)]))
        constants = tensors[len(made) :]
        buffers = [make("Buffer"), *(make("Buffer", data=np.frombuffer(x.data.tobytes(), np.uint8)) for x in constants)]
        index = {x: at for at, x in enumerate(tensors)} | {None: -1}
        graph = make("SubGraph", tensors=[x.in_model(max(index[x] - len(made) + 1, 0)) for x in tensors], operators=[])
        graph.inputs, graph.outputs, codes = [index[x] for x in self.inputs], [index[x] for x in outputs], []
        for code, read, written, options, fields in self.nodes:
            operator = make("Operator", opcodeIndex=len(codes))
            operator.inputs, operator.outputs = [index[x] for x in read], [index[x] for x in written]
            if options:
                operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
                operator.builtinOptions = make(options, **fields)
            graph.operators.append(operator)
            codes.append(make("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127)))
        builder = flatbuffers.Builder()
        model = make("Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers)
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def run(self, outputs):
        """Leaves the results in the outputs."""
        interpreter = runtime.Interpreter.from_bytes(self.to_bytes(outputs), arena_size=1 << 22)
        for at, x in enumerate(self.inputs):
            interpreter.set_input(x.data, at)
        interpreter.invoke()
        for at, x in enumerate(outputs):
            x.data = interpreter.get_output(at).reshape(x.shape)


def near(scale, octaves=1.0):
    return float(np.float32(scale * 2 ** random.uniform(-octaves, octaves)))


def quantised(shape, scale=None, dtype=np.int8):
    """Some scales are powers of two, which make ties."""
    limits = np.iinfo(dtype)
    scale = scale or (2.0 ** random.randint(-6, -3) if random.random() < 0.25 else near(0.04, 2))
    zero_point = random.randint(limits.min, limits.max) if limits.bits == 8 else 0
    return Tensor(np.random.randint(limits.min, limits.max + 1, shape, dtype), scale, zero_point)
