// Shapes, strides and coordinates as nested tuples, which template libraries describe their tiles with.
#pragma once

#include "npuci/language/traits.h"

// In a template, stops the build that instantiates it, and skips the case.
#define NPUCI_NOT_MODELLED(Dependent, name) static_assert(sizeof(Dependent*) == 0, "not modelled: " name)

namespace npuci {

template <class Sizes>
constexpr auto ElementsOf(const Sizes& shape) {
  if constexpr (AscendC::Std::is_tuple_v<Sizes>) {
    return std::apply([](const auto&... sizes) { return (1 * ... * ElementsOf(sizes)); }, shape);
  } else {
    return shape;
  }
}

}  // namespace npuci

namespace AscendC {

namespace Std {
template <size_t value>
using Int = integral_constant<size_t, value>;
}

#define NPUCI_TUPLE(Name)                                                      \
  template <class... Members>                                                  \
  using Name = Std::tuple<Members...>;                                         \
  template <class... Members>                                                  \
  NPUCI_API constexpr Name<Members...> Make##Name(const Members&... members) { \
    return {members...};                                                       \
  }
NPUCI_TUPLE(Shape)
NPUCI_TUPLE(Stride)
NPUCI_TUPLE(Coord)

// A number where the shape has a tuple counts through that tuple, its first dimension fastest.
template <size_t first = 0, class Place, class Sizes, class Steps>
constexpr auto Crd2Idx(const Place& place, const Sizes& shape, const Steps& stride) {
  if constexpr (!Std::is_tuple_v<Sizes>) {
    return place * stride;
  } else if constexpr (first == Std::tuple_size_v<Sizes>) {
    return 0;
  } else if constexpr (Std::is_tuple_v<Place>) {
    return Crd2Idx(Std::get<first>(place), Std::get<first>(shape), Std::get<first>(stride)) +
           Crd2Idx<first + 1>(place, shape, stride);
  } else if constexpr (first + 1 == Std::tuple_size_v<Sizes>) {
    return Crd2Idx(place, Std::get<first>(shape), Std::get<first>(stride));
  } else {
    const auto size = npuci::ElementsOf(Std::get<first>(shape));
    return Crd2Idx(place % size, Std::get<first>(shape), Std::get<first>(stride)) +
           Crd2Idx<first + 1>(place / size, shape, stride);
  }
}

template <class Sizes, class Steps>
class Layout {
 public:
  NPUCI_API constexpr Layout(const Sizes& shape = {}, const Steps& stride = {}) : shape_(shape), stride_(stride) {}

  NPUCI_API constexpr const Layout& layout() const { return *this; }
  NPUCI_API constexpr Sizes& GetShape() { return shape_; }
  NPUCI_API constexpr const Sizes& GetShape() const { return shape_; }
  NPUCI_API constexpr Steps& GetStride() { return stride_; }
  NPUCI_API constexpr const Steps& GetStride() const { return stride_; }
  template <class Place>
  NPUCI_API constexpr auto operator()(const Place& place) const {
    return Crd2Idx(place, shape_, stride_);
  }

 private:
  Sizes shape_;
  Steps stride_;
};

template <class Sizes, class Steps>
NPUCI_API constexpr Layout<Sizes, Steps> MakeLayout(const Sizes& shape, const Steps& stride) {
  return {shape, stride};
}
template <class Place, class Sizes, class Steps>
NPUCI_API constexpr auto Crd2Idx(const Place& place, const Layout<Sizes, Steps>& layout) {
  return layout(place);
}

template <class T>
struct is_layout : Std::false_type {};
template <class Sizes, class Steps>
struct is_layout<Layout<Sizes, Steps>> : Std::true_type {};
template <class T>
constexpr bool is_layout_v = is_layout<T>::value;

// Libraries name it in templates that most kernels never instantiate.
template <class T, TPosition = TPosition::GM, class = Layout<Shape<>, Stride<>>>
struct TensorTrait {
  NPUCI_NOT_MODELLED(T, "tensors with a TensorTrait");
};
// A class may have such a tensor as a member, as long as none is made.
template <class T>
struct NpuciTraitTensor {
  template <class... Arguments>
  constexpr NpuciTraitTensor(const Arguments&...) {
    TensorTrait<T>();
  }
};
template <class T, TPosition position, class Tiles>
class LocalTensor<TensorTrait<T, position, Tiles>> : NpuciTraitTensor<T> {
  using NpuciTraitTensor<T>::NpuciTraitTensor;
};
template <class T, TPosition position, class Tiles>
class GlobalTensor<TensorTrait<T, position, Tiles>> : NpuciTraitTensor<T> {};
template <class T, TPosition position, class Tiles>
TensorTrait<T, position, Tiles> MakeTensorTrait(const Tiles&);

template <class T>
constexpr bool is_tensorTrait_v = false;
template <class T, TPosition position, class Tiles>
constexpr bool is_tensorTrait_v<TensorTrait<T, position, Tiles>> = true;

}  // namespace AscendC
