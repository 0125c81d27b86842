// The macros with which an operator declares the template parameters of its kernel.
#pragma once

#include "npuci/data_types.h"
#include "npuci/task_types.h"
#include "npuci/template_key.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

#define ASCENDC_TPL_DTYPE_DECL(name, ...) ::npuci::key::Field(#name, 8)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) ::npuci::key::Field(#name, 8)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) ::npuci::key::Field(#name, 8)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) ::npuci::key::Field(#name, 8)
#define ASCENDC_TPL_BOOL_DECL(name, ...) ::npuci::key::Field(#name, 1)
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ::npuci::key::Field(#name, bits, {__VA_ARGS__})

// The vendor's build reads the selections as preprocessed text, so they need not be valid C++.
#define NPUCI_TEXT(...) #__VA_ARGS__

#ifdef __NPU_ARCH__
#define NPUCI_KEY_STATEMENT_NUMBERED(number) npuciKeyStatement##number
#define NPUCI_KEY_STATEMENT(number) \
  [[gnu::used, gnu::section("npuci_keys")]] static ::npuci::key::Statement NPUCI_KEY_STATEMENT_NUMBERED(number)
// In a kernel the vendor's macros are empty, so they need no semicolon, and several keys may be declared.
#define ASCENDC_TPL_ARGS_DECL(op, ...)                                \
  static constexpr ::npuci::key::Field g_keyOf##op[] = {__VA_ARGS__}; \
  NPUCI_KEY_STATEMENT(__COUNTER__){g_keyOf##op, g_keyOf##op + sizeof(g_keyOf##op) / sizeof(*g_keyOf##op), nullptr};
// The vendor builds every selected combination ahead of time. The model builds only the one that a case reaches.
#define ASCENDC_TPL_SEL(...) NPUCI_KEY_STATEMENT(__COUNTER__){nullptr, nullptr, NPUCI_TEXT(__VA_ARGS__)};
#else
#define ASCENDC_TPL_ARGS_DECL(op, ...) static constexpr ::npuci::key::Field g_tilingDeclareParams[] = {__VA_ARGS__}
#include "npuci/template_selection.h"
#endif
