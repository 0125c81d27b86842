"""Snippets for the bench that start SIMT threads."""

_PARAMETERS = "T* a, T* b, U* y, U* w, T* A, U* Y, U* S"
_ARGUMENTS = (
    "GA<T>().GetPhyAddr(0), GB<T>().GetPhyAddr(0), GY<U>().GetPhyAddr(0), GW<U>().GetPhyAddr(0), "
    "(T*)A<T>().GetPhyAddr(), (U*)Y<U>().GetPhyAddr(), (U*)T_<U>().GetPhyAddr()"
)


def simt(body, threads=64, *, given="int32_t", gives=None, bound=""):
    """Thread `t` has the inputs a and b, the output y, the workspace w, and the buffers A, Y and S in UB."""
    function = f"static __simt_vf__ {bound} void Run({_PARAMETERS}) {{ const int t = threadIdx.x; {body} }}"
    call = f"asc_vf_call<F::Run>(dim3({threads}), {_ARGUMENTS});"
    return f"{{ using T = {given}; using U = {gives or given}; struct F {{ {function} }}; {call} }}"
