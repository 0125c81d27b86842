#ifndef SCALED_ADD_TILING_KEY_H
#define SCALED_ADD_TILING_KEY_H

#include "ascendc/host_api/tiling/template_argument.h"

// With an alpha of 1 the multiplication is left out.
#define SCALED_ADD_PLAIN 0
#define SCALED_ADD_SCALED 1

ASCENDC_TPL_ARGS_DECL(ScaledAdd,
                      ASCENDC_TPL_UINT_DECL(mode, 1, ASCENDC_TPL_UI_LIST, SCALED_ADD_PLAIN, SCALED_ADD_SCALED));

ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, SCALED_ADD_PLAIN,
                                                          SCALED_ADD_SCALED)));

#endif
