// Ascend C's own spellings of the standard library's templates.
#pragma once

#include <limits>
#include <tuple>
#include <utility>

#include "npuci/scalar/arithmetic.h"

namespace AscendC {

template <class T, class U>
struct IsSameType : std::is_same<T, U> {};
template <class T, class U>
constexpr bool IsSameTypeV = std::is_same_v<T, U>;
template <class T, class... Choices>
constexpr bool IsTypeOneOfV = (std::is_same_v<T, Choices> || ...);
template <bool condition, class Then, class Else>
struct Conditional : std::conditional<condition, Then, Else> {};
template <class T, T value>
using IntegralConstant = std::integral_constant<T, value>;
using TrueType = std::true_type;
using FalseType = std::false_type;
template <class T, class... Choices>
constexpr bool SupportType() {
  return (std::is_same_v<T, Choices> || ...);
}

namespace Std {
using std::add_const, std::add_lvalue_reference, std::add_pointer, std::add_rvalue_reference, std::bool_constant,
    std::conditional, std::conditional_t, std::decay, std::decay_t, std::declval, std::enable_if, std::enable_if_t,
    std::false_type, std::forward, std::forward_as_tuple, std::get, std::index_sequence, std::integer_sequence,
    std::integral_constant, std::is_array, std::is_base_of, std::is_base_of_v, std::is_const, std::is_const_v,
    std::is_convertible, std::is_convertible_v, std::is_floating_point, std::is_floating_point_v, std::is_integral,
    std::is_integral_v, std::is_pointer, std::is_pointer_v, std::is_reference, std::is_same, std::is_same_v,
    std::is_void, std::make_index_sequence, std::make_tuple, std::move, std::remove_const, std::remove_const_t,
    std::remove_cv, std::remove_cv_t, std::remove_pointer, std::remove_pointer_t, std::remove_reference,
    std::remove_reference_t, std::tie, std::true_type, std::tuple, std::tuple_element, std::tuple_size,
    std::tuple_size_v;
using std::add_const_t, std::add_cv, std::add_cv_t, std::add_lvalue_reference_t, std::add_pointer_t,
    std::add_rvalue_reference_t, std::add_volatile, std::add_volatile_t, std::is_array_v, std::is_reference_v,
    std::is_void_v, std::make_integer_sequence, std::remove_volatile, std::remove_volatile_t;

template <class T, class U>
using IsSame = bool_constant<is_same_v<T, U>>;
template <class T>
using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;
template <class T>
inline constexpr bool is_tuple_v = false;
template <class... Members>
inline constexpr bool is_tuple_v<tuple<Members...>> = true;
using ::abs, ::sqrt;

template <class T, class U>
NPUCI_API constexpr T min(const T a, const U b) {
  return a < b ? a : b;
}
template <class T, class U>
NPUCI_API constexpr T max(const T a, const U b) {
  return a > b ? a : b;
}
}  // namespace Std

}  // namespace AscendC
