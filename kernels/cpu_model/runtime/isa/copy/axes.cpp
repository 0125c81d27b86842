// The copy over several dimensions, which also transposes, broadcasts and pads.
#include <cstring>

#include "isa/numbers/numbers.h"
#include "isa/vector/walker.h"
#include "npuci/arch3510/copy.h"

namespace npuci {
namespace {

int64_t Extent(const Axis& axis) { return axis.before + axis.size + axis.after; }

// Gathers elements for as long as they follow each other in the destination, and writes them as one run.
template <class T>
class AxesCopy {
 public:
  AxesCopy(Instruction& copy, Place dst, Place src, const uint64_t* filler)
      : copy_(copy), dst_(dst), src_(src), filler_(filler) {}

  // `axes` ends with the outermost. A clean input never races, so only its ends need a check.
  void Run(const std::vector<Axis>& axes) {
    int64_t low = 0, high = 0, elements = 1;
    for (const Axis& axis : axes) {
      (axis.srcStride < 0 ? low : high) += (axis.size - 1) * axis.srcStride;
      elements *= axis.size;
    }
    const Place first = src_ + low * kWidth, last = src_ + high * kWidth;
    checked_ = !src_.Home().ChecksReads() && first.offset >= 0 && last.offset + kWidth <= src_.Home().bytes;
    if (checked_) Notify(event::ScatteredReads{copy_, elements * kWidth});
    Visit(axes.data(), axes.size() - 1, 0, 0, false);
    Flush();
  }

 private:
  static constexpr int64_t kWidth = sizeof(T);

  void Visit(const Axis* axes, int level, int64_t to, int64_t from, bool padding) {
    const Axis& axis = axes[level];
    if (level == 0 && axis.dstStride == 1 && Extent(axis) == axis.size)
      return Add(to, from, axis.size, axis.srcStride, padding);
    for (int64_t i = 0; i < Extent(axis); ++i) {
      const int64_t index = std::clamp<int64_t>(i - axis.before, 0, axis.size - 1);
      const bool filled = padding || (filler_ != nullptr && index != i - axis.before);
      const int64_t target = to + i * axis.dstStride, source = from + index * axis.srcStride;
      level == 0 ? Add(target, source, 1, 0, filled) : Visit(axes, level - 1, target, source, filled);
    }
  }

  void Add(int64_t to, int64_t from, int64_t count, int64_t stride, bool filled) {
    if (to != start_ + static_cast<int64_t>(values_.size()) || to * kWidth > dst_.Home().bytes) Flush();
    const int64_t done = values_.size();
    if (done == 0) start_ = to;
    values_.resize(done + count, filled ? *filler_ : 0);
    if (filled) return;
    const int64_t piece = stride == 1 ? count : 1;
    for (int64_t i = 0; i < count && !checked_; i += piece) {
      const Place place = src_ + (from + i * stride) * kWidth;
      if (copy_.Read(place, piece * kWidth) == kClean) continue;
      origins_.resize(values_.size());
      copy_.Trace(place, piece, 8 * kWidth, &origins_[done + i]);
    }
    const T* const source = src_.As<T>() + from;
    if (stride == 1) {
      std::memcpy(&values_[done], source, count * kWidth);
      return;
    }
    for (int64_t i = 0; i < count; ++i) values_[done + i] = source[i * stride];
  }

  void Flush() {
    if (values_.empty()) return;
    if (!origins_.empty()) origins_.resize(values_.size());
    const Place place = dst_ + start_ * kWidth;
    copy_.WriteTraced(place, values_.size(), 8 * kWidth, origins_.empty() ? nullptr : origins_.data());
    std::memcpy(place.As(), values_.data(), values_.size() * kWidth);
    values_.clear();
    origins_.clear();
  }

  Instruction& copy_;
  const Place dst_, src_;
  const uint64_t* const filler_;
  bool checked_ = false;
  int64_t start_ = 0;
  std::vector<T> values_;
  std::vector<Origin> origins_;
};

}  // namespace

void CopyAxes(const Tensor& dst, const Tensor& src, const Axis* given, int rank, const uint64_t* filler) {
  if (core->cube || std::any_of(given, given + rank, [](const Axis& axis) { return axis.size == 0; })) return;
  Instruction copy("DataCopy", PIPE_MTE2);
  constexpr int64_t kMostSize = 1 << 20;
  std::vector<Axis> axes;
  for (const Axis* axis = given; axis != given + rank; ++axis) {
    if (axis->size >= kMostSize) copy.Reject(fact::DimensionTooLarge(kMostSize, axis->size));
    if (Extent(*axis) > 1) axes.push_back(*axis);
  }
  if (axes.empty()) axes.push_back(*given);
  // No two elements may share a place, so any order will do.
  std::stable_sort(axes.begin(), axes.end(), [](const Axis& a, const Axis& b) { return a.dstStride < b.dstStride; });
  const int bits = std::max(8, BitsOf(dst.npuciType));
  const Place to = copy.Locate(dst, bits / 8), from = copy.Locate(src);
  WithWidth(bits, [&](auto zero) { AxesCopy<decltype(zero)>(copy, to, from, filler).Run(axes); });
}

}  // namespace npuci
