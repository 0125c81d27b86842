#include "doctor_add_tiling.h"
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void doctor_add(GM_ADDR x1, GM_ADDR x2, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(DoctorAddTiling);
  GET_TILING_DATA(tilingData, tiling);
  const uint32_t count = tilingData.elementsPerCore;
  const uint32_t start = count * AscendC::GetBlockIdx();
  AscendC::GlobalTensor<float> left, right, result;
  left.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x1) + start, count);
  right.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x2) + start, count);
  result.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y) + start, count);

  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> inputs;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> outputs;
  pipe.InitBuffer(inputs, 1, 2 * count * sizeof(float));
  pipe.InitBuffer(outputs, 1, count * sizeof(float));

  AscendC::LocalTensor<float> both = inputs.AllocTensor<float>();
  AscendC::DataCopy(both, left, count);
  AscendC::DataCopy(both[count], right, count);
  inputs.EnQue(both);

  both = inputs.DeQue<float>();
  AscendC::LocalTensor<float> sum = outputs.AllocTensor<float>();
  AscendC::Add(sum, both, both[count], count);
  outputs.EnQue(sum);
  inputs.FreeTensor(both);

  sum = outputs.DeQue<float>();
  AscendC::DataCopy(result, sum, count);
  outputs.FreeTensor(sum);
}
