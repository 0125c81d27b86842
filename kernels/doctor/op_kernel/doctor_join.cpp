#include "doctor_join_tiling.h"
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void doctor_join(GM_ADDR xs, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(DoctorJoinTiling);
  GET_TILING_DATA(tilingData, tiling);
  const uint32_t count = tilingData.elementsPerCore;
  // A list begins with the offset of its addresses. Not every SoC has ListTensorDesc to read that.
  __gm__ uint64_t* list = reinterpret_cast<__gm__ uint64_t*>(xs);
  const uint64_t address = list[list[0] / sizeof(uint64_t) + AscendC::GetBlockIdx()];
  AscendC::GlobalTensor<DTYPE_Y> member, result;
  member.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_Y*>(address), count);
  result.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_Y*>(y) + count * AscendC::GetBlockIdx(), count);

  AscendC::TPipe pipe;
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, count * sizeof(DTYPE_Y));
  AscendC::LocalTensor<DTYPE_Y> row = buffer.Get<DTYPE_Y>();
  AscendC::DataCopy(row, member, count);
  AscendC::PipeBarrier<PIPE_ALL>();
  AscendC::DataCopy(result, row, count);
}
