"""The words for all that the model's runtime reports.

The runtime sends a variant and its values. After a change to a key of the table, write the runtime's headers
again, with `python -m ci_runner.backends.cpu.device.protocol`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from string import Formatter

from ci_runner.domain.findings import Access, Buffer

# A key is a variant with the names of its values. A value can be another variant. Those that are named `access`,
# `buffer`, `offset` and `other` also become fields of the finding.
_TABLE = {
    # Parts of other sentences
    "OnCore(what, core)": "{what}, {core}",
    "Named(name)": "{name}",
    "NoRemark": "",
    # Bounds and alignment
    "NoMemory(access, buffer)": (
        "{access.api} is given a tensor with no memory: it has had no InitBuffer or SetGlobalBuffer, or is an absent "
        "input"
    ),
    "Misaligned(access, alignment, offset, buffer)": (
        "{access.api} needs an address aligned to {alignment} bytes, and is given offset {offset} of {buffer}"
    ),
    "NotInUb(access)": "{access.api} is given an address that is not in UB",
    "Overrun(access, offset, last, buffer)": "{access.api} {access:verb} bytes {offset} to {last} of {buffer}",
    "WildPointer(offset, buffer)": "a pointer reaches offset {offset} of {buffer}",
    "NotTheTilingData": "the tiling data is read through a pointer that is not the tiling argument",
    "InputChanged(access, buffer, offset)": "{access.api} changes {buffer}, offset {offset}",
    # Stale data
    "StaleRead(access, buffer, offset)": "{access.api} reads {buffer}, offset {offset}",
    "StaleOutput(bytes, output, read)": (
        "{bytes} bytes of {output.name} come from memory that this launch never wrote\n{read}"
    ),
    "StaleScalar(read)": "the outputs depend on memory that this launch never wrote\n{read}",
    "StaleOutputOfEarlierLaunch(bytes, output, launch, read)": (
        "{bytes} bytes of {output.name} come from memory that was never written, and that launch {launch} read\n{read}"
    ),
    "StaleScalarOfEarlierLaunch(launch, read)": (
        "the outputs depend on memory that was never written, and that launch {launch} read\n{read}"
    ),
    "Unwritten(bytes, buffer, offset)": (
        "{bytes} bytes of {buffer.name} are never written, the first at offset {offset}"
    ),
    "AtLastWrite(what)": "{what}\nthe last write to it",
    "AtEmptyCopy(what)": "{what}\na copy to it moves no bytes",
    "SelectScratch": (
        "Select in this mode writes to the last 8 KiB of UB, which must be left free and are part of a buffer"
    ),
    "InactiveLane": "a shuffle reads a lane that is not active",
    "Undefined(access, why)": "{access.api} {why}",
    "UnsetRegister": "reads a register that has not been given a value",
    "NoLoadUnAlignPre": "takes its first bytes from a register that has had no LoadUnAlignPre for this address",
    "NoStoreUnAlignPost": "writes what an earlier one left for a StoreUnAlignPost that did not follow",
    # Order between pipes
    "Hazard(access, buffer, offset, other, cure, why)": (
        "no {cure} orders this after {other:place}{why}\n"
        "{access.api} {access:verb} {buffer} while pipe {other.pipe} may still be {other:doing} it, offset {offset}"
    ),
    "Barrier(pipe)": "PipeBarrier<PIPE_{pipe}>",
    "Flag(event)": "{event} flag",
    "AutoSyncOff": " (this operator is built with auto-sync off)",
    "RawPointer": " (auto-sync does not see raw pointers)",
    "NoLocalMemBar(access, buffer, offset, other)": (
        "no LocalMemBar orders this after {other:place}\n"
        "{access.api} reads {buffer} while that store may be under way, offset {offset}"
    ),
    "ShortAccumulation(other)": (
        "Mmad adds to what the Mmad at {other:place} may still be writing: a product of fewer than 10 fractals needs a "
        "PipeBarrier<PIPE_M> after it"
    ),
    # Flags and mutexes
    "NoSuchEventId(id)": "SetFlag is given event id {id}, and there are only 0 to 7",
    "FlagSetTwice(event, id, other)": (
        "SetFlag<{event}>({id}) sets a flag that is still set from {other:place}, which is undefined"
    ),
    "FlagNotSet(event, id)": "WaitFlag<{event}>({id}) waits for a flag that was not set",
    "NoFreeEventId(count, event)": "all {count} event ids of {event} are in use, by queues or by AllocEventID",
    "FlagLeftSet(event, id)": "nothing waits for SetFlag<{event}>({id}), so the next kernel would find it set",
    "NoSuchMutex(id, last)": "there is no mutex {id}, only 0 to {last}",
    "MutexLockedTwice(id, other)": "mutex {id} is locked while it is still held from {other:place}, which is undefined",
    "MutexNotHeld(pipe, id)": "pipe {pipe} unlocks mutex {id}, which it does not hold",
    "NoFreeMutex(count)": "all {count} mutex ids are in use",
    "MutexLeftLocked": "nothing unlocks this mutex, so the next kernel would wait for it",
    "NoUnitFlag(access)": (
        "{access.api} waits for ever for the unit flag: the last Mmad into this buffer had no unitFlag of 3"
    ),
    # Order between cores and between threads
    "CoresWrite(access, buffer, offset, other)": (
        "{access.api} writes other values to bytes of {buffer} that {other.core} writes at {other:place}, with no "
        "barrier between them, offset {offset}"
    ),
    "OtherPipeWaited(access, buffer, offset, other)": (
        "{access.api} {access:verb} {buffer} on pipe {access.pipe}, which has not waited for {other.core} at "
        "{other:place}: CrossCoreWaitFlag holds up only the pipe that it names"
    ),
    "CoresRace(access, other)": (
        "{access.api} on {access.core} {access:verb} global memory that {other.core} {other:verb} at {other:place}, "
        "with no barrier between them"
    ),
    "SharedCacheLine(bytes, access, other, buffer, offset)": (
        "two cores store scalars to one {bytes}-byte cache line, so either can undo the other\n"
        "{access.core} here and {other.core} at {other:place}, in {buffer}, offset {offset}"
    ),
    "ThreadsRace(access, buffer, offset, other)": (
        "a SIMT thread {access:verb} {buffer}, offset {offset}, which another thread {other:verb} at {other:place}, "
        "with no barrier between them, {access.core}"
    ),
    "CoreStuck(core, what, ended, cores)": (
        "{core} waits for ever for {what}: {ended} of the {cores} cores have ended, and the others wait too"
    ),
    "AwaitsSyncAll": "the other cores at SyncAll",
    "AwaitsFlag": "a flag from another core",
    "AwaitsIbSet": "an IBSet",
    "TooManyBlocks(blocks, cores)": (
        "SyncAll needs all {blocks} blocks to run at once, and the SoC has {cores} vector cores"
    ),
    "BarrierMissed(missing, threads)": (
        "{missing} of the {threads} threads end without reaching this barrier, which is documented to need them all"
    ),
    # Buffers and queues
    "BufferPastMemory(bytes, end, memory, capacity)": (
        "this buffer of {bytes} bytes ends at byte {end} of {memory}, which has {capacity}"
    ),
    "MemoryFull(bytes, needed, memory, capacity)": (
        "with this buffer of {bytes} bytes, the buffers need {needed} bytes of {memory}, which has {capacity}"
    ),
    "PoolFull(bytes, needed, capacity)": (
        "with this buffer of {bytes} bytes, the buffers need {needed} bytes of their pool, which has {capacity}"
    ),
    "TooManyBuffers(most)": "a TPipe holds at most {most} buffers",
    "TooManyPoolBuffers(most)": "this TBufPool holds at most {most} buffers: raise its second template argument",
    "BaseBlockTooLarge(m, n, k, bytes, memory, capacity)": (
        "Matmul's base block of {m} by {n} by {k} needs {bytes} bytes of {memory}, which has {capacity}"
    ),
    "StaticArraysTooLarge(bytes)": "the static arrays need {bytes} bytes of UB",
    "NoDeQue": "no DeQue follows this EnQue, so the next kernel would find its flag set",
    "NoInitBuffer": "the queue is used before its InitBuffer",
    "ForeignTensor(api)": "{api} is given a tensor that did not come from this queue",
    "NoFreeBuffer(buffers)": (
        "AllocTensor waits for ever: all {buffers} buffers of the queue are in use, and none was freed"
    ),
    "EnQueOfFreed(other)": "EnQue is given a tensor that was freed at {other:place}",
    "EnQueTwice(other)": "EnQue is given a tensor that was already queued at {other:place}",
    "QueueOverfull(depth)": "EnQue overfills a queue of depth {depth}",
    "QueueEmpty": "DeQue finds the queue empty",
    "FreedTwice(other)": "FreeTensor is given a tensor that was freed at {other:place}",
    # The limits of a SIMT task
    "TooManyThreads(threads, most)": (
        "the SIMT function is started with {threads} threads, and a block has at most {most}"
    ),
    "PastLaunchBound(threads, most)": (
        "the SIMT function is started with {threads} threads, and its launch bound is {most}"
    ),
    "PastDefaultBound(threads, most)": (
        "the SIMT function is started with {threads} threads, and without a launch bound it takes {most}"
    ),
    "LaunchBoundTooLarge(bound, most)": "the SIMT function has a launch bound of {bound}, and the most is {most}",
    "DCacheTooSmall(use, bytes, least)": (
        "{use}, which leaves this SIMT task a DCache of {bytes} bytes, and it needs {least}"
    ),
    "UbDeclared(bytes)": "tiling declares {bytes} bytes of UB",
    "UbAllocated(bytes)": "the buffers take {bytes} bytes of UB",
    "WithStaticArrays(use, bytes)": "{use} and static arrays take {bytes}",
    "PastDeclaredUb(bytes, declared)": (
        "the buffers take {bytes} bytes of UB and tiling declares {declared}, so the rest may lie in the DCache"
    ),
    # What a SoC does not support
    "WrongType(access, type, arch)": "{access.api} does not take {type} on npuArch {arch}",
    "WrongTranspose": "LoadData transposes only 16-bit elements, and only from L1",
    "OutsideSimt(what)": "{what} is called outside a SIMT function",
    "ThreadBarrier": "a barrier of threads",
    "WarpFunction": "a function of a warp",
    "AtomicFunction": "an atomic function of SIMT",
    "NoAtomicType(type)": "atomic functions do not take {type}",
    "NoAtomicTypeInUb(type)": "atomic functions do not take {type} in UB",
    "Lacks(arch, what)": "npuArch {arch} has no {what}",
    "PairFlag": "CrossCoreSetFlag in mode 4: use mode 2",
    "CopyFromL1ToGlobal": "DataCopy from L1 to global memory",
    "Cast(source, target, mode)": "Cast from {source} to {target} with CAST_{mode}",
    "RegCast(source, target)": "Reg::Cast from {source} to {target}",
    "Form(access, form)": "{access.api} {form}",
    "WithQuantPre": "with this quantPre",
    "IntoUbOrByColumns": "into UB, or by columns,",
    "FromGlobalIntoL0": "from global memory into L0A or L0B",
    "WithLoadParamsV2": "with LoadData2DParamsV2",
    "WithTransposeParamsV2": "with LoadData2dTransposeParamsV2",
    "IntoL0A": "into L0A",
    "TransposingNarrowWindow": "that transposes a window of 8-bit or 4-bit elements",
    "FromDnOrSmallC0": "from DN, or with enableSmallC0,",
    "OfL0": "of L0A or L0B",
    "IntoUb": "into UB",
    # Invalid arguments
    "Rejected(access, why)": "{access.api} {why}",
    "RowsNotBlocks": "takes at least one row, and rows that fill whole blocks of 32 bytes",
    "TwoTensorsInScalarMode": (
        "is given two tensors in VSEL_TENSOR_SCALAR_MODE: pass a scalar or, on npuArch 3510, name a BinaryConfig"
    ),
    "SelectRows": "takes rows of whole blocks, of which the mask's are not the shorter",
    "TooManyRows(most, rows)": "takes at most {most} rows, and is given {rows}",
    "TooMuchPadding(most, bytes)": "pads at most {most} bytes a side, and is asked for {bytes}",
    "AtomicWidth": "writes elements of another width than the atomic mode's",
    "DimensionTooLarge(limit, size)": "takes under {limit} elements a dimension, and is given {size}",
    "SideTooLarge(most, m, n, k)": "takes sides of at most {most}, and is given m {m}, n {n} and k {k}",
    "WrongQuantPre(source, target)": "is given a quantPre that does not turn {source} into {target}",
    "NoFactors": "is given a quantPre that needs a tensor of factors, and none",
    "DualUbConverts": "cannot convert, apply ReLU or transpose while it fills two UBs",
    "DualUbSize": "shares between two UBs an even mSize (dualDstCtl 1), or an nSize that 32 divides (dualDstCtl 2)",
    "NoC0Stride": "takes an srcNzC0Stride of at least 1",
    "FilterCannotMove": "is given a filter that cannot move over the feature map",
    "TransposeNotSquare(bits, side, rows, columns)": (
        "transposes {bits}-bit elements in squares of {side}, and is given {rows} rows of {columns}"
    ),
    "NoDstStride": "needs a dstStride from SetLoadDataRepeat on npuArch 3510",
    "WrongBaseBlock(m, n, k)": "has a tiling whose base block is {m} by {n} by {k}",
    "NegativeDepth(depth)": "is given a depth of {depth}",
    "NoIterate": "has no result for GetTensorC: no Iterate came before it",
    "WidensOutsideBias": "widens to float only into the bias table",
    "NoComputeLength": "takes an abComputeLength of at least 1",
    "NoAbLength": "takes an abLength of at least 1",
    "TooManyKept(kept, count)": "is asked for {kept} of {count} values",
    "NoSuchPattern": "has built-in patterns 1 to 7 only",
    "CannotStretch(axis, source, target)": "cannot stretch axis {axis} from {source} to {target}",
    "OnlyAdds": "can only add",
    "ScalesDoNotDivide": "takes a count that the number of scales divides",
    "CalCountRange": "takes a calCount from 1 to n",
    "GroupsDoNotDivide": "takes a k that divides the source, and that the groups divide",
    "SrcKNotBlocks": "takes a srcK that fills whole blocks of 32 bytes",
    "OriSrcKRange": "takes an oriSrcK from 1 to srcK",
    "WrongValidBit": "takes a validBit of 3, 7 or 15",
    "NeedsTwoDestinations": "needs two destination registers for this distribution",
    "NeedsOneDestination": "takes one destination register for this distribution",
    "MaskWidth": "takes types of 16 and 32 bits",
    "NeedsHalfWidth": "needs a destination whose elements are half as wide as the source's",
    "NeedsDoubleWidth": "needs a destination whose elements are twice as wide as the source's",
    "IndexWidth": "needs indices that are as wide as the elements",
    "SourceRegisters": "takes two source registers for the DIST_INTLV distributions, and one for any other",
    "PastRegister(bytes, size)": "is asked for {bytes} bytes of a register that holds {size}",
    "NoSqueeze": "without a length needs a Squeeze with GatherMaskMode::STORE_REG before it",
    "PhiloxStride": "needs a column count and a stride that are multiples of 4, the stride no less than the count",
    "NotTransposable(matrix)": "is told to transpose {matrix}, and its MatmulType does not set ISTRANS",
    "WrongMemory(memory, buffer)": "needs this operand in {memory}, and is given {buffer}",
    # The kernel as a whole
    "WrongParameters(parameters, expected)": (
        "the kernel's entry has {parameters} parameters, and the definition calls for {expected}: its inputs, its "
        "outputs, the workspace and the tiling data"
    ),
    "DoesNotLink(cause)": "the kernel does not link: {cause}",
    "NoKernel(key, why)": "no kernel is built for the tiling key {key}: {why}",
    "KeyNotNamed": "no TILING_KEY_IS names it, and an `else` stands for no key",
    "KeyNotZero": "a kernel without TILING_KEY_IS or a template key has the key 0",
    "KeyNotDeclared": "it stands for no values that ASCENDC_TPL_ARGS_DECL declares. Make it with GET_TPL_TILING_KEY",
    "KeyNotSelected(arguments)": "ASCENDC_TPL_SEL selects no kernel for {arguments}",
    "KeyArgument(name, value)": "{name} = {value}",
    "AtomicLeftOn": "the kernel ends with this atomic mode on, and the next kernel's copies would inherit it",
    "Hf32LeftOn": "the kernel ends with HF32 on, and the next kernel's float32 products would inherit it",
    "Hf32Used": "HF32 was on, though the case does not ask for it, so the outputs are compared by the float32 standard",
    "DividesByZero": "an integer is divided by zero",
    "Signal(number, name)": "the kernel dies of signal {number} ({name})",
    "StillRunning": "the kernel is still running when its time is up",
    # Why a launch ends early
    "StopsItself(text)": "the kernel stops itself: {text}",
    "CoresEnded(ended, cores)": "{ended} of its {cores} cores",
    "Tensors": "memory for tensors and buffers",
    "Shadow": "memory for the shadow state of its checks",
    "Stacks": "a stack for each core and each waiting thread",
    "Heap": "memory for its own records",
    "AddressSpace(gibibytes)": "{gibibytes} GiB of address space",
    "MappedFile": "a page of a file that it has mapped",
    "Module(cause)": "the built kernel loaded ({cause})",
}


@dataclass(frozen=True)
class FactTemplate:
    names: tuple[str, ...]
    template: str


VARIANTS = {
    key.partition("(")[0]: FactTemplate(tuple(key.partition("(")[2].rstrip(")").replace(",", "").split()), template)
    for key, template in _TABLE.items()
}


@dataclass(frozen=True)
class Facts:
    variant: str
    values: Mapping[str, object]


def word(facts: Facts, file: str | None = None) -> str:
    """Other places in `file`, which is the finding's own, are given by their line alone."""
    return _Writer(file).format_field(facts, "")


class _Writer(Formatter):
    def __init__(self, file: str | None) -> None:
        self._file = file

    def format_field(self, value: object, format_spec: str) -> str:
        match value, format_spec:
            case Facts() as facts, _:
                return self.vformat(VARIANTS[facts.variant].template, (), facts.values)
            case list() as items, _:
                return ", ".join(self.format_field(item, "") for item in items)
            case Access() as access, "verb":
                return "writes" if access.writes else "reads"
            case Access() as access, "doing":
                return "writing" if access.writes else "reading"
            case Access() as access, "place":
                return self._place(access)
            case Buffer(role="buffer") as buffer, _:
                return f"a {buffer.name} buffer of {buffer.size} bytes (allocated at {self._place(buffer)})"
            case Buffer() as buffer, _:
                return f"{buffer.name} ({buffer.size} bytes)"
        return format(value, format_spec)

    def _place(self, where: Access | Buffer) -> str:
        if where.file is None:
            return "a library's line"
        return f"line {where.line}" if where.file == self._file else f"{where.file}:{where.line}"
