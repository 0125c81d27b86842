"""What the stand-in device computes. Tensors are flat, and lists of them are flattened."""


def scaled_add(inputs, attributes, row):
    return [[left + attributes.get("alpha", 1.0) * right for left, right in zip(*inputs, strict=True)]]


doctor_add = twin_add = scaled_add


def row_sum(inputs, attributes, row):
    [values], columns = inputs, eval(row["input_shapes"])[0][-1]
    return [[sum(values[start : start + columns]) for start in range(0, len(values), columns)]]


def pick(inputs, attributes, row):
    """Of a list, an absent tensor, a count and a total: the first `count` of the list's elements, and the total plus 1.

    The count reaches it through tiling alone, and it reports the first output's shape as a kernel does.
    """
    *members, absent, _, total = inputs
    [count] = attributes["count"]
    assert absent is None
    assert eval(row["output_inplace_indexes"]) == (None, len(inputs) - 1)
    assert eval(row["output_shape_unknown_indexes"]) == (0,)
    return [[it for member in members for it in member][:count], [it + 1 for it in total], [1 + 2**31, count]]


def doctor_join(inputs, attributes, row):
    return [[it for member in inputs if member is not None for it in member]]


def mirror(inputs, attributes, row):
    """Of a list, a tensor and a total: the tensor, an optional output, and the total plus 1. It reports no shape."""
    *_, values, total = inputs
    return [list(values), [], [it + 1 for it in total]] + [[]] * len(eval(row["output_shape_unknown_indexes"]))
