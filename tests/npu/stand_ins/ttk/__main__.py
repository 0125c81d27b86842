"""`python -m ttk kernel`, of ops-test-kit. It computes its outputs from the input files, with `kernels.py`.

A case whose `alpha` the state lists shows a fault. Sources are below `ttk/`:

    flags                       cli/kernel.py, common.py, device.py and bridge.py
    rows                        core_modules/testcase_manager/testcase_op.py and field_parser.py
    files                       core_modules/manual_data.py
    finding the operator        core_modules/operator/op_info_keeper.py and registries.py
    dtypes and their modules    utilities/dtypes.py
    building the L0 helper      core_modules/operator/tbe_interface.py
    statuses, dumps, profiles   core_modules/npu/op/profiling.py and rts_sequence.py
    helpers and the log         core_modules/runtime/rts_interface.py
    the result, exit status 0   core_modules/infra/instance_base.py
"""

import argparse
import csv
import fcntl
import json
import math
import os
import re
import sys
import time
from pathlib import Path

from ttk import kernels
from ttk.core_modules.npu.op.output_generation import outputs_of
from ttk.core_modules.npu.op.profiling_structure import RTSProfilingParam
from ttk.tensors import Tensor

ROOT = Path(__file__).parent.parent
MACHINE = Path(os.environ["STAND_IN_ROOT"] or "/")
STATE = MACHINE / "usr/local/Ascend/driver/lib64/stand-in"
COLUMNS = ("bin_perf_us", "bin_kernel_name", "bin_block_dim", "bin_tiling_key", "bin_oob_result", "precision_status")
DEVICE_ERRORS = {
    "trap": ("TRAP", "Reached AICORE Trap Exception"),
    "ai-core": ("AIC_ERROR", "AIC_ERROR encountered"),
    "vector-core": ("VEC_ERROR", "VEC_ERROR encountered"),
    "timeout": ("TIMEOUT", "AIC Task TIMEOUT"),
    "vector-timeout": ("UNKNOWN_RTS_ERROR", "Runtime API Call f() Failed: ACL_ERROR_RT_VECTOR_CORE_TIMEOUT"),
    "vector-trap": ("UNKNOWN_RTS_ERROR", "Runtime API Call f() Failed: ACL_ERROR_RT_VECTOR_CORE_TRAP_EXCEPTION"),
    "unknown-error": ("UNKNOWN_RTS_ERROR", "Runtime API Call f() Failed: ACL_ERROR_RT_INTERNAL_ERROR"),
}
PASSING_UNRUN = ("BIN_UNSUPPORTED", "BIN_OPERATOR_NOT_FOUND", "SUPPRESSED")


def clear_value(text):
    found = re.fullmatch(r"(?:u?int(?:8|16|32|64)|float(?:16|32|64))\((.*)\)|(.*)", text)
    return float(found[1] or found[2])


def parse_flags():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("command", choices=["kernel"])
    parser.add_argument("-i", required=True)
    parser.add_argument("-o", required=True)
    parser.add_argument("-d", nargs="?", default="true")
    parser.add_argument("-b", nargs="?")
    parser.add_argument("-c", nargs="?")
    parser.add_argument("--plat")
    parser.add_argument("--manual-data-dirs", nargs="+", required=True)
    parser.add_argument("--dump")
    parser.add_argument("--dump-format", choices=["bin", "npy", "pt", "print"], default="bin")
    parser.add_argument("--task-prof", default=True, type=lambda text: text.lower() != "false")
    parser.add_argument("--no-memory-check", action="store_true")
    parser.add_argument("--clear-atomic", nargs="?")
    parser.add_argument("--run", type=int, default=3)
    for flag in ("--device-whitelist", "--pc", "--npu-timeout", "--proc-timeout"):
        parser.add_argument(flag, type=int)
    for buffer in ("ub", "l1") if (STATE / "old-ttk").exists() else ("l0", "ub", "l1"):
        parser.add_argument(f"--clear-{buffer}", type=clear_value)
    return parser.parse_args()


def flat(shapes, values):
    for shape, value in zip(shapes, values, strict=True):
        yield from value if shape and isinstance(shape[0], tuple) else [value]


def tensors(row, side):
    shapes = eval(row[f"{side}_shapes"])
    return list(zip(flat(shapes, shapes), flat(shapes, eval(row[f"{side}_dtypes"])), strict=True))


def replay(name, row):
    """The inputs. Any file that is missing, surplus or of the wrong size fails the case."""
    folder, sizes, inputs = Path(flags.manual_data_dirs[0], name), {}, []
    for role, side in (("input", "input"), ("golden", "output")):
        for index, (shape, dtype) in enumerate(tensors(row, side)):
            suffix = f"__shape_{'x'.join(map(str, shape or ())) or 'scalar'}" if role == "golden" else ""
            file = f"{role}_{index}_none.bin" if shape is None else f"{role}_{index}_{dtype}{suffix}.bin"
            tensor = None if shape is None else Tensor(shape, dtype)
            sizes[file] = tensor.file_bytes if tensor else 0
            if role == "input":
                inputs.append(tensor)
                tensor and tensor.load((folder / file).read_bytes())
    if sizes != {file.name: file.stat().st_size for file in folder.iterdir()}:
        raise OSError(f"{folder} does not hold {sizes}")
    return inputs


def find_operator(name):
    """The package's operator, or else the built-in one, without a word."""
    tbe = Path(os.environ["ASCEND_CUSTOM_OPP_PATH"], "op_impl/ai_core/tbe")
    assert "/vendors/" in str(tbe), "the module's name is derived from the vendor's"
    for file in tbe.glob("config/*/*.json"):
        print(f"Loading custom op info from: {file}")
        for op_type, record in json.loads(file.read_text()).items():
            if record["opInterface"]["value"] == name and (tbe / "op_tiling/liboptiling.so").is_file():
                return record, next(tbe.glob(f"kernel/*/*/{op_type}_*.o"))
    raise LookupError(name)


def clear(fault):
    if flags.clear_l0 is None:
        return
    print(f"[clear_l0] launching helper kernel, clean_val={flags.clear_l0}")
    if fault == "helper-hangs":
        time.sleep(600)
    if "950" in flags.plat and fault != "l0-unverified":
        wrong = fault == "l0-wrong" or math.isnan(flags.clear_l0)
        print("[clear_l0] device result", "VERIFICATION FAILED: 1/2 elems" if wrong else "verified: all 2 elems")
    if fault != "helper-silent":
        print("[clear_l0] helper kernel launched successfully")
    if fault == "helper-fails":
        print("padding\n" * 20_000, "synchronize_with_stream [clear_ub] failed.", "\npadding" * 20_000)


def launch(fault):
    """The status."""
    if fault == "heartbeat":
        print("Detected critical device heartbeat lost exception, process will halt.")
        time.sleep(600)
    if fault == "hangs":
        time.sleep(600)
    if fault == "crashes":
        os._exit(1)
    if fault == "slow":
        time.sleep(0.3)
    for _ in range(3000 if fault == "awaits-others" else 0):
        time.sleep(0.01 * (len([*Path(flags.manual_data_dirs[0]).iterdir()]) < 4))
    if fault == "wedges":
        (STATE / f"stuck-{device}").write_text("507014")
        fault = "timeout"
    if (STATE / f"stuck-{device}").exists():
        fault = "timeout"
    status, line = DEVICE_ERRORS.get(fault, ("OK", ""))
    if status == "UNKNOWN_RTS_ERROR":
        print("RTSProfilingCall encountered an unknown rts error during finish stage")
    print(line)
    return status


def profile(name, kernel):
    file = ROOT / "msprof/op" / name / "binary/PROF_1/mindstudio_profiler_output/op_summary_1.csv"
    file.parent.mkdir(parents=True)
    times = [50.0] + [2.5] * (flags.run - 1)
    file.write_text("Op Name,Task Type,Task Duration(us)\n" + "".join(f"={kernel},AI_CORE,{it}\t\n" for it in times))
    return times[-1]


def run(name, row):
    attributes = eval(row["attributes"])
    fault = faults.get(str(attributes.get("alpha")), "")
    if fault.startswith("profiled-"):
        fault = fault.removeprefix("profiled-") if flags.task_prof else ""
    if fault.isupper() or (flags.b != "release" and (fault := "BIN_OFF")):
        return dict.fromkeys(COLUMNS, fault) | {"precision_status": "PASS" if fault in PASSING_UNRUN else "FAIL"}
    record, binary = find_operator(row["op_name"])
    parameters = [record[key] for key in record if key.startswith("input")]
    if len(eval(row["input_shapes"])) != len(parameters):
        return dict.fromkeys(COLUMNS, "INPUT_COUNT_MISMATCH")
    if any("valueDepend" in it and it["name"] not in attributes for it in parameters):
        return dict.fromkeys(COLUMNS, "OPTILING_FAILURE")
    try:
        inputs, shared = replay(name, row), eval(row["output_inplace_indexes"])
        outputs = outputs_of(tensors(row, "output"), shared, eval(row["output_shape_unknown_indexes"]))
    except Exception as error:
        return dict.fromkeys(COLUMNS, f"MANUAL_DATA_READ_FAILURE: {error}")
    folder = Path(os.environ["ASCEND_OPP_PATH"], "built-in") if fault == "built-in" else binary.parent
    if fault != "no-origin":
        note = {"kernel_name": binary.stem, "kernel_dir": str(folder)}
        (ROOT / "kernel_meta" / f"{hash(row['op_name'] + row['attributes'])}.ttk").write_text(json.dumps(note))
    memory = RTSProfilingParam(name, inputs, outputs, (Tensor((8,), "uint8", bytearray(b"anything")),))
    try:
        memory.prepare(flags.clear_atomic, 1 if fault == "initialised" else None)
    except AttributeError:
        return dict.fromkeys(COLUMNS, "FAILURE")
    clear(fault)
    status = launch(fault)
    guards = "UNKNOWN"
    if status == "OK":
        values = getattr(kernels, row["op_name"])([it and it.values for it in inputs], attributes, row)
        if fault == "wrong" or "stand-in: wrong" in binary.read_text():
            values[0][-1] += 1
        if fault in ("unsteady", "erratic"):
            values[0][0] += abs(values[0][0]) * (2**-22 if fault == "unsteady" else 0.5) * (1 - journal_length % 2)
        if fault in ("unwritten", "initialised"):
            values[0][-1] = None
        if fault == "needs-zeros":
            values[0][-1] += memory.flatten_output_arrays[0].values[-1] + sum(memory.workspace_arrays[0].values)
        guards = {"overrun": "FAIL,OK", "unguarded": "UNKNOWN"}.get(fault, ",".join(["OK"] * (len(values) + 1)))
        for index, (tensor, value) in enumerate(zip(memory.flatten_output_arrays, values, strict=True)):
            if tensor is not None and fault != "no-dump" and flags.dump == "out":
                tensor.write(value)
                dump = Path(os.environ["NPU_DUMP_PATH"], f"{name}_bin_output_{index}.bin")
                dump.write_bytes(tensor.dump()[4 * (fault == "short-dump") :])
    if flags.task_prof:  # Whatever became of the launch.
        status = "UNKNOWN" if fault == "no-msprof" else profile(name, binary.stem)
    # The goldens are zeros, so TTK's own verdict on a right output is FAIL.
    cells = (status, binary.stem, 8, "1 (0x0000000000000001)", guards, "FAIL")
    return None if fault == "no-row" else dict(zip(COLUMNS, cells, strict=True))


flags = parse_flags()
assert os.environ["ASCEND_OPP_PATH"], "Install path of opp or compiler is not found."
assert flags.plat == (STATE / "chip").read_text(), "no platform file has that name"
assert flags.d == "false", "it would also compile and run a kernel of its own"
assert "ASCEND_RT_VISIBLE_DEVICES" not in os.environ, "that renumbers the devices, and breaks profiling"
if flags.clear_l0 is not None and "950" in flags.plat:
    header = Path(os.environ["ASCEND_HOME_PATH"], "asc/include/tensor_api/tensor.h")
    assert header.is_file(), "clear_l0 ccec compilation failed: 'tensor_api/tensor.h' file not found"
device = sorted(int(node.name[7:]) for node in MACHINE.glob("dev/davinci[0-9]*"))[flags.device_whitelist]
busy = (STATE / f"busy-{device}").open()
try:
    fcntl.flock(busy, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    (STATE / "clash").touch()
    sys.exit("the device is in use")
faults, journal_length = json.loads((STATE / "faults").read_text()), 0
with Path(flags.i).open(newline="") as file:
    rows = {row["testcase_name"]: row for row in csv.DictReader(file)}
if os.access(STATE, os.W_OK):
    with (STATE / "sessions").open("a+") as journal:
        print(json.dumps({"device": device, "flags": sys.argv[2:], "rows": list(rows.values())}), file=journal)
        journal.seek(0)
        journal_length = len(journal.readlines())
(ROOT / "kernel_meta").mkdir(exist_ok=True)
with Path(flags.o).open("w", newline="") as file:
    writer = csv.DictWriter(file, ["testcase_name", *COLUMNS])
    writer.writeheader()
    file.flush()
    for name, row in rows.items():
        if cells := run(name, row):
            writer.writerow({"testcase_name": name, **cells})
            file.flush()
