"""`compare`: compares two arrays."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ci_runner.cli.options import echo_json, json_option
from ci_runner.domain.dtypes import DTYPES, find_dtype
from ci_runner.domain.errors import CaseFault, UsageError
from ci_runner.precision.tolerances import STANDARDS, UnfitStandard, standard_named

if TYPE_CHECKING:
    from ci_runner.domain.case import Array

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_READS = {"rtol": "mixed close cosine hf32", "atol": "mixed close hf32", "ptol": "close quant"}


@click.command("compare")
@click.argument("actual", type=_FILE)
@click.argument("golden", type=_FILE)
@click.option(
    "--standard", metavar="S", help=f"{', '.join(STANDARDS)}. By default a stricter mixed, and binary for integers."
)
@click.option("--k", type=click.IntRange(1), help="The number of terms in each sum. It implies accumulate.")
@click.option("--rtol", type=float, help="Replaces the standard's relative tolerance.")
@click.option("--atol", type=float, help="Replaces the standard's absolute tolerance.")
@click.option("--ptol", type=float, help="The share of elements that may miss under close and quant.")
@click.option("--third-party", type=_FILE, help="A third implementation's output, for cross_check.")
@click.option("--dtype", help="The dtype of a file that does not name its own. Two raw bytes are bfloat16.")
@json_option
def command(
    actual: Path,
    golden: Path,
    standard: str | None,
    third_party: Path | None,
    dtype: str | None,
    as_json: bool,
    **options: float | None,
) -> None:
    """Compare the array in ACTUAL.npy with GOLDEN.npy. Exits with 0 if it matches, and with 1 if not."""
    from ci_runner.precision.comparator import compare_arrays

    try:
        implied = None
        if options["k"]:
            implied = "accumulate"
        elif third_party:
            implied = "cross_check"
        comparison = compare_arrays(
            _load(actual, dtype),
            _load(golden, dtype),
            standard_named(standard) if standard else implied,
            output=actual.name,
            options=options,
            third_party=_load(third_party, dtype) if third_party else None,
        )
    except UnfitStandard as error:
        raise UsageError(str(error)) from None
    for name, readers in _READS.items():
        if options[name] is not None and comparison.standard not in readers.split():
            raise UsageError(f"{comparison.standard} does not read --{name}. These do: {readers.replace(' ', ', ')}")
    if as_json:
        echo_json(asdict(comparison))
    elif comparison.passed:
        click.echo(
            f"passed {comparison.standard}: {comparison.elements:,} elements, largest error {comparison.max_error:.3g}"
        )
    else:
        click.echo(f"FAILED {comparison.standard}: {comparison.message}")
        if comparison.pattern:
            click.echo(f"  where: {comparison.pattern}")
        for worst in comparison.worst:
            click.echo(f"  {list(worst.index)}  actual {worst.actual}  expected {worst.expected}")
    raise SystemExit(0 if comparison.passed else 1)


def _load(path: Path, dtype_name: str | None) -> "Array":
    import numpy as np

    try:
        array: Array = np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError, TypeError, SyntaxError) as error:
        raise UsageError(f"{path} is not an array of numbers saved by numpy.save: {error}") from None
    array = np.asarray(array, array.dtype.newbyteorder("="))
    if array.dtype.kind != "V" or array.dtype.names:
        return array
    # numpy.save writes the dtypes of ml_dtypes as raw bytes.
    dtype = find_dtype(dtype_name or "bfloat16")
    try:
        fits = dtype is not None and dtype.numpy.itemsize == array.itemsize
    except CaseFault as fault:
        raise UsageError(fault.reason) from None
    if dtype is None or not fits:
        choices = ", ".join(known.name for known in DTYPES if max(known.bits // 8, 1) == array.itemsize)
        raise UsageError(f"{path} does not name its dtype. Give it with --dtype, as one of {choices}")
    return array.view(dtype.numpy)
