"""Many launches on one device, with no operator, case or tiling."""

from contextlib import ExitStack

import numpy as np
import pytest

from ci_runner.backends.cpu.device.device import DeviceLost, ModelDevice
from ci_runner.backends.cpu.device.request import LaunchRequest, Poison
from ci_runner.backends.cpu.device.tables import Role
from ci_runner.backends.cpu.kernel.build import build_kernel, launcher
from ci_runner.backends.cpu.kernel.files import MAIN
from ci_runner.domain.errors import OperatorFault
from ci_runner.domain.socs import SocTable
from ci_runner.repo.repository import Repository
from ci_runner.settings import load_settings
from ci_runner.toolchain.builder import Builder
from ci_runner.toolchain.staging import Staged

SOC = SocTable().require("ascend950")
X = np.arange(64, dtype=np.float32)

# Each entry takes two buffers of 64 floats, and a third that holds the number of the snippet to run.
KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
__simt_vf__ inline void ByThreads(__gm__ float* from, __gm__ float* to) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ __aicore__ void kernel(__gm__ float* from, __gm__ float* to, __gm__ int64_t* snippet) {
  TPipe pipe;
  TBuf<> first, second;
  pipe.InitBuffer(first, 256);
  pipe.InitBuffer(second, 256);
  LocalTensor<float> a = first.Get<float>(), unwritten = second.Get<float>();
  GlobalTensor<float> x, y;
  x.SetGlobalBuffer(from);
  y.SetGlobalBuffer(to);
  const auto load = [&] { DataCopy(a, x, 64); PipeBarrier<PIPE_ALL>(); };
  const auto store = [&](int count) { PipeBarrier<PIPE_ALL>(); DataCopy(y, a, count); };
  switch (*snippet) {
%s
  }
}
"""
PRODUCERS = {
    "double": "load(); Muls(a, a, 2.0f, 64); store(64);",
    "add unwritten UB": "load(); Add(a, a, unwritten, 8); store(64);",
    "write half": "load(); store(32);",
    "the last core copies": "if (GetBlockIdx() == GetBlockNum() - 1) { load(); Adds(a, a, 1.0f * GetBlockIdx(), 64); store(64); }",
    "compute on padding": "load(); store(64);" + " Abs(a, unwritten, 8);" * 100,
}  # fmt: skip
CONSUMERS = {
    "add one": "load(); Adds(a, a, 1.0f, 64); store(64);",
    "copy by pointer": "for (int i = 0; i < 64; ++i) to[i] = from[i];",
    "copy by threads": "asc_vf_call<ByThreads>(dim3(64), from, to);",
    "follow a pointer": "to[0] = **reinterpret_cast<__gm__ float**>(from);",
    "stray": "to[0] = from[3 << 18];",
    "crash": "*static_cast<volatile int*>(nullptr) = 1;",
    "hang": "for (;;) {}",
    "exit": 'void leave(int) asm("_exit"); leave(3);',
}
FILES = {"producer.cpp": PRODUCERS, "consumer.cpp": CONSUMERS}


def place_of(snippet):
    (file,) = (file for file, snippets in FILES.items() if snippet in snippets)
    return file, KERNEL[: KERNEL.index("%s")].count("\n") + 1 + list(FILES[file]).index(snippet)


@pytest.fixture(scope="module")
def builder(tmp_path_factory, build_cache):
    root = tmp_path_factory.mktemp("device")
    return Builder(Repository(root), load_settings(root, {"cache_dir": build_cache}))


@pytest.fixture(scope="module")
def launch(builder):
    """Runs a snippet from an input to an output."""
    built = {}
    for file, snippets in FILES.items():
        cases = "\n".join(f"    case {index}: {{ {code} }} break;" for index, code in enumerate(snippets.values()))
        files = {f"@repo/{file}": KERNEL % cases, MAIN: f'#include "@repo/{file}"\nNPUCI_ENTRY(kernel);'}
        staged = Staged({name: text.encode() for name, text in files.items()})
        kernel = build_kernel(builder, staged, SOC, may_use_cube=False)
        built |= {name: (kernel, index) for index, name in enumerate(snippets)}

    def run(device, snippet, x, y, blocks=1):
        kernel, index = built[snippet]
        number = device.upload("the snippet", np.int64([index]))
        roles = {x: Role.INPUT, y: Role.OUTPUT, number: Role.CONSTANT}
        return device.launch(LaunchRequest(kernel, (x, y, number), blocks, roles))

    return run


@pytest.fixture
def new_device(builder):
    return lambda timeout=60: ModelDevice(launcher(builder), SOC, timeout=timeout, poison=Poison())


@pytest.fixture
def device(new_device):
    with new_device() as opened:
        yield opened


def buffers(device):
    return device.upload("x", X), device.allocate("y", X.nbytes), device.allocate("z", X.nbytes)


def floats(device, buffer):
    return device.read(buffer)[0].view(np.float32)


def test_the_output_of_one_launch_is_the_input_of_the_next(device, launch):
    x, y, z = buffers(device)
    results = [launch(device, "double", x, y), launch(device, "add one", y, z)]

    assert [(result.findings, result.suspicions) for result in results] == [((), ())] * 2
    np.testing.assert_array_equal(floats(device, z), 2 * X + 1)


def test_a_stale_read_is_traced_from_the_second_launch_to_the_first(device, launch):
    x, y, z = buffers(device)
    launch(device, "add unwritten UB", x, y)
    (suspicion,) = launch(device, "add one", y, z).suspicions
    found = suspicion.finding()

    assert (found.kind, suspicion.output, found.elements) == ("stale-read", "z", 32)
    assert ((found.file, found.line), found.access.api) == (place_of("add unwritten UB"), "Add")
    assert found.message.startswith("32 bytes of z come from memory that was never written, and that launch 1 read\n")


@pytest.mark.parametrize("snippet", ["copy by pointer", "copy by threads"])
def test_scalar_reads_of_an_input_see_its_history_too(device, launch, snippet):
    x, y, z = buffers(device)
    launch(device, "add unwritten UB", x, y)
    (found,) = (suspicion.finding() for suspicion in launch(device, snippet, y, z).suspicions)

    assert (found.file, found.line) == place_of("add unwritten UB")
    assert found.message.startswith("the outputs depend on memory that was never written, and that launch 1 read\n")


def test_bytes_stay_unwritten_until_a_launch_or_the_caller_writes_them(device, launch):
    x, y, z = buffers(device)
    launch(device, "write half", x, y)
    (found,) = (suspicion.finding() for suspicion in launch(device, "add one", y, z).suspicions)
    assert (found.buffer.name, found.offset, found.elements) == ("y", 128, 128)

    device.write(y, X[32:], offset=128)
    assert launch(device, "add one", y, z).suspicions == ()
    np.testing.assert_array_equal(floats(device, z), X + 1)


def test_a_write_by_the_caller_comes_after_the_poison(device, launch):
    _, y, z = buffers(device)
    device.write(y, X)

    assert launch(device, "add one", y, z).suspicions == ()
    np.testing.assert_array_equal(floats(device, z), X + 1)


def test_launches_do_not_race_with_each_other(device, launch):
    x, y, _ = buffers(device)
    results = [launch(device, "the last core copies", x, y, blocks) for blocks in (8, 2, 5)]

    assert [(result.findings, result.suspicions, len(result.work)) for result in results] == [
        ((), (), blocks) for blocks in (8, 2, 5)
    ]
    np.testing.assert_array_equal(floats(device, y), X + 4)


def test_a_long_series_of_launches_forgets_only_the_origins_that_no_byte_has(device, launch):
    """Each launch reads undefined data at 100 places, and there are numbers for 65,534."""
    x, y, z = buffers(device)
    launch(device, "add unwritten UB", x, y)
    for _ in range(700):
        launch(device, "compute on padding", x, z)
    (found,) = (suspicion.finding() for suspicion in launch(device, "add one", y, z).suspicions)

    assert (found.file, found.line) == place_of("add unwritten UB")


def test_more_buffers_than_regions_of_4_gib_fit_and_a_stray_pointer_still_names_its_own(device, launch):
    for _ in range(5000):
        device.allocate("filler", 1)
    x, y, z = buffers(device)
    assert launch(device, "double", x, y).findings == ()
    assert launch(device, "copy by threads", y, z).findings == ()
    np.testing.assert_array_equal(floats(device, z), 2 * X)

    with pytest.raises(OperatorFault, match=r"reads bytes 3145728 to 3145731 of x \(256 bytes\)"):
        launch(device, "stray", x, y)


def test_a_freed_buffer_gives_its_addresses_back(device, launch):
    """A device has 8 TiB of addresses, and each of these takes 256 GiB."""
    for _ in range(100):
        device.free(device.allocate_scratch("large", 64 << 30))
    x, y, _ = buffers(device)

    assert launch(device, "double", x, y).findings == ()


def test_a_pointer_into_a_freed_buffer_is_out_of_bounds(device, launch):
    x, y, z = buffers(device)
    device.write_address(y, 0, x)
    assert launch(device, "follow a pointer", y, z).findings == ()

    device.free(x)
    with pytest.raises(OperatorFault) as raised:
        launch(device, "follow a pointer", y, z)
    assert [(it.kind, it.file, it.line) for it in raised.value.findings] == [
        ("out-of-bounds", *place_of("follow a pointer"))
    ]


@pytest.mark.parametrize(("snippet", "kind"), [("crash", "crash"), ("exit", "crash"), ("hang", "hang")])
def test_a_launch_that_does_not_end_leaves_the_caller_its_data_and_a_new_device(new_device, launch, snippet, kind):
    with new_device(timeout=2) as device:
        x, y, z = buffers(device)
        launch(device, "double", x, y)
        with pytest.raises(OperatorFault) as raised:
            launch(device, snippet, y, z)
        assert [finding.kind for finding in raised.value.findings] == [kind]
        with pytest.raises(DeviceLost):
            launch(device, "double", x, y)
        kept = floats(device, y)
    with new_device() as device:
        _, _, z = buffers(device)
        launch(device, "add one", device.upload("y", kept), z)
        np.testing.assert_array_equal(floats(device, z), 2 * X + 1)


def test_a_wrong_use_of_a_buffer_is_named_and_costs_nothing(device, launch):
    x, y, z = buffers(device)
    device.free(z)
    with pytest.raises(ValueError, match="z is freed"):
        launch(device, "double", x, z)
    with pytest.raises(ValueError, match=r"256 bytes at offset 4 do not fit into y \(256 bytes\)"):
        device.write(y, X, offset=4)
    with pytest.raises(ValueError, match="only kernels see scratch"):
        device.read(device.allocate_scratch("scratch", 8))

    assert launch(device, "double", x, y).findings == ()


def test_a_closed_device_touches_no_file_that_took_its_descriptor(new_device, tmp_path):
    with new_device() as device:
        x = device.upload("x", X)
        with pytest.raises(ValueError, match="y cannot have -1 bytes"):
            device.allocate("y", -1)

    with ExitStack() as stack:
        files = [stack.enter_context((tmp_path / str(number)).open("w+b")) for number in range(8)]
        for use in (lambda: device.upload("y", X), lambda: device.read(x), lambda: device.free(x)):
            with pytest.raises(DeviceLost):
                use()
        assert {file.read() for file in files} == {b""}
