"""Prints cases in the format of docs/testing.md."""

import json

DTYPES = {"uint8": "u8", "int8": "s8", "int16": "s16", "int32": "s32", "float32": "f32"}


def tensor(array, scale=None, zero_point=0):
    described = {"dtype": DTYPES[array.dtype.name], "shape": list(array.shape), "data": array.ravel().tolist()}
    if scale is not None:
        described["scale"] = scale
    return {**described, "zero_point": int(zero_point)}


def print_case(name, source, op, params, tensors):
    print(json.dumps({"name": name, "op": op, "source": source, "params": params, "tensors": tensors}))
