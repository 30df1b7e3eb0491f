"""Writes random networks to a folder, and trials.h, which has their inputs and TensorFlow Lite Micro's outputs.

random_networks.py SEED COUNT FOLDER
"""

import math
import random
import sys
from pathlib import Path

import numpy as np
from model_trials import write_trials
from tflite_models import Model, Tensor, near, quantised, schema

AWKWARD_NAMES = ["", "int", "a*/b/*", "x\\", "??/", "\u00e9\n#error", "tw_run;TW_API", "%s $ ${x}"]


def integers(values):
    return Tensor(np.array(values, np.int32))


class Network(Model):
    def __init__(self):
        self.is_float = random.random() < 0.2
        channels = random.choice([1, 2, 3, 8, 16, 19])
        shape = (random.choice([1, 1, 1, 2]), random.randint(1, 12), random.randint(1, 12), channels)
        super().__init__([self.fresh(shape) for _ in range(random.choice([1, 1, 2]))])
        self.pool = list(self.inputs)

    def fresh(self, shape, scale=None):
        if self.is_float:
            return Tensor(np.random.uniform(-2, 2, shape).astype(np.float32), name=random.choice(AWKWARD_NAMES))
        x = quantised(shape, scale)
        x.zero_point, x.name = random.choice([-128, x.zero_point // 2]), random.choice(AWKWARD_NAMES)
        return x

    def like(self, x, shape):
        return Tensor(np.zeros(shape, x.data.dtype), x.scale, x.zero_point)

    def scale_after(self, x, factor):
        return None if self.is_float else near(x.scale * factor)

    def weighted(self, x, shape, axis, per_channel):
        """Returns the weights, the bias, and a scale for the result. Some channels are dead, as after training."""
        count, b = shape[axis], self.fresh(shape)
        depth = b.data.size // count
        if self.is_float:
            b.data /= np.float32(math.sqrt(depth))
            return b, self.fresh((count,)), None
        b.zero_point, b.channel_axis, b.scale = 0, axis, [near(0.004) for _ in range(count if per_channel else 1)]
        bias = Tensor(np.random.randint(-9000, 9000, count, np.int32), [x.scale * scale for scale in b.scale])
        np.moveaxis(b.data, axis, 0)[np.random.rand(count) < random.choice([0, 0, 0.7])] = 0
        return b, bias, self.scale_after(x, math.sqrt(depth) * random.choice([0.3, 0.3, 0.3, 0.01]))

    def windows(self, x, dilates):
        """Returns the filter's sides, those of out, and the options."""
        same, stride = random.random() < 0.6, [random.choice([1, 1, 1, 2, 3]) for _ in range(2)]
        taps = [min(random.choice([1, 2, 3, 3, 5]), 5 if same else side) for side in x.shape[1:3]]
        dilation = [random.choice([1, 1, 2]) if dilates and same else 1 for _ in range(2)]
        sides = [(side - (1 if same else f)) // s + 1 for side, f, s in zip(x.shape[1:3], taps, stride)]
        options = {"strideH": stride[0], "strideW": stride[1], "padding": 0 if same else 1, **self.fused()}
        if dilates:
            options.update(dilationHFactor=dilation[0], dilationWFactor=dilation[1])
        return taps, sides, options

    def fused(self):
        kinds = schema.ActivationFunctionType
        return {
            "fusedActivationFunction": random.choice([kinds.NONE] * 3 + [kinds.RELU, kinds.RELU6, kinds.RELU_N1_TO_1])
        }

    def convolution(self, x):
        taps, sides, options = self.windows(x, dilates=True)
        groups = 2 if x.shape[3] % 2 == 0 and random.random() < 0.15 else 1
        count = groups * random.choice([1, 5, 8, 16, 24, 35])
        b, bias, scale = self.weighted(x, (count, *taps, x.shape[3] // groups), 0, random.random() < 0.8)
        return self.add(
            "CONV_2D", [x, b, bias], [self.fresh((x.shape[0], *sides, count), scale)], "Conv2DOptions", **options
        )

    def pointwise(self, x, count=None):
        shape = (*x.shape[:3], count or random.choice([3, 16, 24, 40, 70]))
        b, bias, scale = self.weighted(x, (shape[3], 1, 1, x.shape[3]), 0, True)
        options = {"strideH": 1, "strideW": 1, **self.fused()}
        return self.add("CONV_2D", [x, b, bias], [self.fresh(shape, scale)], "Conv2DOptions", **options)

    def depthwise(self, x):
        taps, sides, options = self.windows(x, dilates=True)
        options["depthMultiplier"] = random.choice([1, 1, 1, 2])
        count = x.shape[3] * options["depthMultiplier"]
        b, bias, scale = self.weighted(x, (1, *taps, count), 3, True)
        out = self.fresh((x.shape[0], *sides, count), scale)
        return self.add("DEPTHWISE_CONV_2D", [x, b, bias], [out], "DepthwiseConv2DOptions", **options)

    def bottleneck(self, x):
        return self.pointwise(random.choice([self.depthwise, self.pooling, self.activation])(self.pointwise(x)))

    def residual(self, x):
        return self.binary(self.pointwise(random.choice([x, self.pointwise(x)]), x.shape[3]), x)

    def dense(self, x):
        keeps, count = random.random() < 0.5, random.choice([1, 10, 16, 33])
        b, bias, scale = self.weighted(x, (count, x.shape[3] if keeps else x.data[0].size), 0, random.random() < 0.5)
        out = self.fresh((*x.shape[:3], count) if keeps else (x.shape[0], count), scale)
        inputs = [x, b, random.choice([bias, None])]
        return self.add("FULLY_CONNECTED", inputs, [out], "FullyConnectedOptions", keepNumDims=keeps, **self.fused())

    def batch_matmul(self, x):
        adj_x, adj_y, n = random.random() < 0.3, random.random() < 0.5, random.randint(1, 20)
        m, k = x.shape[:1:-1] if adj_x else x.shape[2:]
        y = self.fresh((random.choice([1, x.shape[1]]), *((n, k) if adj_y else (k, n))))
        if random.random() < 0.5:
            self.inputs.append(y)
        out = self.fresh((*x.shape[:2], m, n), self.scale_after(x, (y.scale or 1) * 100 * math.sqrt(k)))
        return self.add("BATCH_MATMUL", [x, y], [out], "BatchMatMulOptions", adjX=adj_x, adjY=adj_y)

    def pooling(self, x):
        taps, sides, options = self.windows(x, dilates=False)
        name, out = random.choice(["AVERAGE_POOL_2D", "MAX_POOL_2D"]), self.like(x, (x.shape[0], *sides, x.shape[3]))
        return self.add(name, [x], [out], "Pool2DOptions", filterHeight=taps[0], filterWidth=taps[1], **options)

    def binary(self, x, y=None):
        kind = random.choice(["Add", "Add", "Sub", "Mul"])
        constant = self.fresh([random.choice([1, side]) for side in x.shape[random.randint(0, 3) :]])
        y = y or random.choice([constant, random.choice([z for z in self.pool if z.shape == x.shape] or [x])])
        out = self.fresh(
            x.shape,
            self.scale_after(x, (y.scale or 1) * (100 if kind == "Mul" else 1 / (x.scale or 1)) + (kind != "Mul")),
        )
        return self.add(kind.upper(), random.sample([x, y], 2), [out], kind + "Options", **self.fused())

    def activation(self, x):
        name = random.choice(["LOGISTIC", "TANH", "HARD_SWISH", "RELU", "RELU6", "LEAKY_RELU"])
        out = (
            self.like(x, x.shape)
            if name == "RELU6" or random.random() < 0.4
            else self.fresh(x.shape, self.scale_after(x, 0.7))
        )
        if not self.is_float and name in ("LOGISTIC", "TANH"):
            out.scale, out.zero_point = (1 / 256, -128) if name == "LOGISTIC" else (1 / 128, 0)
        if name == "LEAKY_RELU":
            return self.add(name, [x], [out], "LeakyReluOptions", alpha=random.choice([0.01, 0.2, 1.5]))
        return self.add(name, [x], [out])

    def mean(self, x):
        axes = random.choice([[1, 2], random.sample(range(4), random.randint(1, 4))])
        out = self.fresh([1 if d in axes else side for d, side in enumerate(x.shape)], self.scale_after(x, 0.7))
        return self.add("MEAN", [x, integers(axes)], [out], "ReducerOptions", keepDims=True)

    def softmax(self, x):
        out = self.like(x, x.shape) if self.is_float else Tensor(np.zeros_like(x.data), 1 / 256, -128)
        return self.add("SOFTMAX", [x], [out], "SoftmaxOptions", beta=near(1))

    def requantise(self, x):
        if self.is_float:
            return self.activation(x)
        if random.random() < 0.5:
            return self.add("QUANTIZE", [x], [self.fresh(x.shape, self.scale_after(x, 1))])
        real = self.add("DEQUANTIZE", [x], [Tensor(np.zeros(x.shape, np.float32))])
        return self.add("QUANTIZE", [real], [self.fresh(x.shape, self.scale_after(x, 1))])

    def pad(self, x):
        is_of_image = random.random() < 0.7
        amounts = [[random.randint(0, 2) * (d in (1, 2) or not is_of_image) for _ in range(2)] for d in range(4)]
        out = self.add("PAD", [x, integers(amounts)], [self.like(x, np.pad(x.data, amounts).shape)], "PadOptions")
        return random.choice([self.convolution, self.depthwise, self.pooling, lambda same: same])(out)

    def transpose(self, x):
        order = random.sample(range(4), 4)
        return self.add("TRANSPOSE", [x, integers(order)], [self.like(x, x.data.transpose(order).shape)])

    def concatenate(self, x):
        axis, shape = random.randrange(4), list(x.shape)
        shape[axis] = random.randint(1, 3)
        constant = self.fresh(shape)
        constant.scale, constant.zero_point = x.scale, x.zero_point
        parts = random.choices([x, constant], k=random.randint(0, 2))
        parts.insert(random.randint(0, len(parts)), x)
        out = self.like(x, np.concatenate([part.data for part in parts], axis).shape)
        return self.add("CONCATENATION", parts, [out], "ConcatenationOptions", axis=axis - random.choice([0, 4]))

    def split(self, x):
        axis = random.randrange(4)
        count = random.choice([n for n in (1, 2, 3) if x.shape[axis] % n == 0])
        parts = [self.like(x, part.shape) for part in np.split(x.data, count, axis)]
        self.add("SPLIT", [integers(axis), x], parts, "SplitOptions", numSplits=count)
        self.pool += parts[1:]
        return parts[0]

    def slice(self, x):
        firsts = [random.randrange(side) for side in x.shape]
        sizes = [random.choice([-1, random.randint(1, side - first)]) for side, first in zip(x.shape, firsts)]
        shape = [side - first if size < 0 else size for side, first, size in zip(x.shape, firsts, sizes)]
        return self.add("SLICE", [x, integers(firsts), integers(sizes)], [self.like(x, shape)])

    def strided_slice(self, x):
        masks, steps = [random.randrange(16) for _ in range(2)], random.choices([1, 1, 2, -1, -2], k=4)
        begins, ends = ([random.randint(-side - 1, side + 1) for side in x.shape] for _ in range(2))
        for d, side in enumerate(x.shape):
            if not range(side)[begins[d] : ends[d] : steps[d]]:
                masks = [mask | 1 << d for mask in masks]
        bounds = [
            [None if mask >> d & 1 else at for d, at in enumerate(ats)] for mask, ats in zip(masks, (begins, ends))
        ]
        out = self.like(x, x.data[tuple(map(slice, *bounds, steps))].shape)
        inputs = [x, integers(begins), integers(ends), integers(steps)]
        return self.add("STRIDED_SLICE", inputs, [out], "StridedSliceOptions", beginMask=masks[0], endMask=masks[1])

    def resize(self, x):
        sides = [random.choice([2 * side, random.randint(1, 15)]) for side in x.shape[1:3]]
        out = self.like(x, (x.shape[0], *sides, x.shape[3]))
        options = random.choice([{}, {"alignCorners": True}, {"halfPixelCenters": True}])
        return self.add(
            "RESIZE_NEAREST_NEIGHBOR", [x, integers(sides)], [out], "ResizeNearestNeighborOptions", **options
        )

    def reshape(self, x):
        """Goes through other ranks, and ends with 4 dimensions."""
        if len(x.shape) == 4 and 1 in x.shape:
            x = self.add(
                "SQUEEZE",
                [x],
                [self.like(x, x.data.squeeze(x.shape.index(1)).shape)],
                "SqueezeOptions",
                squeezeDims=[x.shape.index(1)],
            )
            axis = random.randrange(4)
            return self.add("EXPAND_DIMS", [x, integers([axis])], [self.like(x, np.expand_dims(x.data, axis).shape)])
        shape = random.sample([*x.shape, 1, 1][:4], 4)
        return self.add("RESHAPE", [x, integers(shape)], [self.like(x, shape)])

    def grow(self):
        makers = [self.convolution, self.depthwise, self.bottleneck, self.residual, self.activation, self.binary] * 2
        makers += [
            self.dense,
            self.batch_matmul,
            self.pooling,
            self.mean,
            self.softmax,
            self.requantise,
            self.pad,
            self.pad,
        ]
        makers += [
            self.transpose,
            self.concatenate,
            self.split,
            self.slice,
            self.strided_slice,
            self.resize,
            self.reshape,
        ]
        x = self.pool[-1] if random.random() < 0.8 else random.choice(self.pool)
        if x.data.size > 6000 or max(x.shape) > 200:
            makers = [self.slice]
        self.pool.append(random.choice(makers if len(x.shape) == 4 else [self.reshape])(x))

    def outputs(self):
        """Every tensor that nothing reads, and sometimes one that something does."""
        read = {x for node in self.nodes for x in node[1]}
        made = [x for x in self.pool if x not in self.inputs]
        return [x for x in made if x not in read or random.random() < 0.1]


def main():
    seed, count, folder = int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
    trials = []
    for number in range(seed, seed + count):
        random.seed(number)
        np.random.seed(number)
        network = Network()
        for _ in range(random.randint(2, 6)):
            network.grow()
        outputs = network.outputs()
        network.run(outputs)
        (folder / f"net{number}.tflite").write_bytes(network.to_bytes(outputs))
        trials.append(
            (f"net{number}", *([x.data.ravel().tolist() for x in side] for side in (network.inputs, outputs)))
        )
    write_trials(folder, trials)


main()
