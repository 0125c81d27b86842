"""Turns the host executable's record of a definition into the operator's description for one SoC."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ci_runner.domain.dtypes import find_dtype
from ci_runner.domain.errors import NotModelled, OperatorFault
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.signature import Attribute, Parameter, Signature
from ci_runner.domain.socs import Soc, npu_arch_of
from ci_runner.toolchain.staging import repository_path
from ci_runner.toolchain.symbols import Place

Record = Mapping[str, Any]

_MAX_VARIANTS = 100_000


@dataclass(frozen=True)
class Description:
    signature: Signature
    private_attributes: tuple[Attribute, ...]
    settings: Mapping[str, str]
    """What `ExtendCfgInfo` says for this SoC."""
    shape_sources: tuple[int | None, ...]
    """For each output, the input whose shape it follows."""
    findings: tuple[Finding, ...]
    """Faults that leave the kernel able to run."""


def describe(op_type: str, answer: Record, soc: Soc) -> Description:
    definition = answer["definition"]
    config = _config(definition["configs"], soc)
    inputs, outputs = (_merged(definition[side], config.get(side, ())) for side in ("inputs", "outputs"))
    _require_equal_lengths([*inputs, *outputs], soc)
    columns = _columns([*inputs, *outputs])
    parameters = [
        _parameter(record, columns[2 * index], columns[2 * index + 1], index in answer["value_dependent"])
        for index, record in enumerate([*inputs, *outputs])
    ]
    for position, record in enumerate(outputs):
        if record.get("shape_depends_on_data") or position in answer["shapes_depend_on_data"]:
            index = len(inputs) + position
            parameters[index] = replace(parameters[index], shape_depends_on_data=True)
    signature = Signature(
        op_type,
        tuple(parameters[: len(inputs)]),
        tuple(parameters[len(inputs) :]),
        tuple(map(_attribute, definition["attributes"])),
    )
    positions = {record["name"]: position for position, record in enumerate(inputs)}
    return Description(
        signature,
        tuple(map(_attribute, answer["private_attributes"])),
        config.get("settings", {}),
        tuple(positions.get(record.get("shape_of")) for record in outputs),
        tuple(_unpaired_unknown_shape_formats([*inputs, *outputs])),
    )


def place_of(record: Record) -> Place:
    file = repository_path(record["file"])
    return (file, record["line"]) if file else (None, None)


def _unpaired_unknown_shape_formats(records: Sequence[Record]) -> Iterator[Finding]:
    """The vendor's build lets these pass, and the graph engine then refuses the operator."""
    for record in records:
        formats, paired = record.get("unknown_shape_formats"), _paired_lists(record)
        # The build fills in the formats of a scalar and of a `ValueDepend` input.
        if not formats or "DataType" not in paired or record.get("scalar") or "value_dependent" in record:
            continue
        count, wanted = len(formats["values"]), len(paired["DataType"])
        if count not in (0, wanted):
            message = (
                f"{record['name']} has {wanted} entries in DataType and {count} in UnknownShapeFormat, "
                "so graph mode refuses the operator. Give each list one entry for each variant"
            )
            yield Finding(Kind.DEFINITION, Severity.ERROR, message, *place_of(formats["set_at"]))


def _config(configs: Mapping[str, Record], soc: Soc) -> Record:
    by_arch = (config for name, config in configs.items() if npu_arch_of(name) == soc.npu_arch)
    by_name = (config for name, config in configs.items() if soc.is_called(name))
    return next(by_arch, None) or next(by_name, {})


def _merged(records: Sequence[Record], overrides: Sequence[Record]) -> list[Record]:
    merged: dict[str, Record] = {}
    for record in (*records, *overrides):
        merged[record["name"]] = {**merged.get(record["name"], {}), **record}
    return list(merged.values())


def _paired_lists(record: Record) -> dict[str, list[str]]:
    """The lists that pair by position. A scalar or a `ValueDepend` input is always ND, and `To` overrides dtypes."""
    is_scalar = record.get("scalar", False)
    columns = {
        "DataType": None if is_scalar and "converted" in record else record.get("dtypes"),
        "Format": None if is_scalar or "value_dependent" in record else record.get("formats"),
    }
    return {call: it["values"] for call, it in columns.items() if it and it.get("free") is False and it["values"]}


def _require_equal_lengths(records: Sequence[Record], soc: Soc) -> None:
    """If the lists differ in length, the vendor's opbuild drops every dtype and then stops with an error."""
    by_length: dict[int, str] = {}
    for record in records:
        for call, values in _paired_lists(record).items():
            by_length.setdefault(len(values), f"the {call} of {record['name']} has {len(values)}")
    if len(by_length) > 1:
        raise OperatorFault(
            f"the definition's lists for {soc.name} differ in length, which the vendor's build rejects: "
            f"{', and '.join(by_length.values())}. Give each list one entry for each variant"
        )


def _columns(records: Sequence[Record]) -> list[list[str]]:
    """The dtypes and then the formats of each parameter, with one entry for each variant."""
    any_format = {"values": ["ND"], "free": True}
    columns: list[Any] = [
        column
        for record in records
        for column in (record.get("dtypes") or record.get("converted") or {}, record.get("formats") or any_format)
    ]
    free = [index for index, column in enumerate(columns) if column.get("free")]
    rows = max((len(values) for record in records for values in _paired_lists(record).values()), default=1)
    if rows * math.prod(len(columns[index]["values"]) for index in free) > _MAX_VARIANTS:
        raise NotModelled(f"a definition with over {_MAX_VARIANTS} variants")
    variants = list(product(range(rows), *(columns[index]["values"] for index in free)))
    names = [record["name"] for record in records]

    def expand(index: int, followers: tuple[int, ...] = ()) -> list[str]:
        column, name = columns[index], names[index // 2]
        if "follows" in column:
            if column["follows"] not in names or index in followers:
                raise OperatorFault(f"in the definition, {name} follows {column['follows']}, which is no earlier input")
            return expand(2 * names.index(column["follows"]) + index % 2, (*followers, index))
        if not column:
            return []
        if column["free"]:
            return [str(variant[1 + free.index(index)]) for variant in variants]
        return [column["values"][int(variant[0]) % len(column["values"])] for variant in variants]

    return [expand(index) for index in range(len(columns))]


def _parameter(record: Record, dtypes: Sequence[str], formats: Sequence[str], read_by_tiling: bool) -> Parameter:
    initial = set(record.get("initial_values", ()))
    if len(initial) > 1:
        raise NotModelled("InitValue with a value for each dtype")
    return Parameter(
        record["name"],
        record.get("kind", "required"),
        tuple(map(find_dtype, dtypes)),
        tuple(formats),
        value_dependent=record.get("value_dependent", False) or read_by_tiling,
        scalar=record.get("scalar", False),
        initial_value=next(iter(initial), None),
    )


def _attribute(record: Record) -> Attribute:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else _shortest(value)

    return Attribute(record["name"], record["type"], record["required"], frozen(record["default"]))


def _shortest(value: Any) -> Any:
    """A default of `1e-5f` reads 1e-05, as its author wrote it."""
    return float(str(np.float32(value))) if isinstance(value, float) else value
