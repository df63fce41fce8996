/* How the ranks on one node divide its cores. */
#ifndef TFL_RUNTIME_CORE_SHARING_H
#define TFL_RUNTIME_CORE_SHARING_H

#include "runtime/base/module.h"

/* The processors that a rank was started on. */
struct tfl_mask {
    unsigned long words[32];
};

TFL_MODULE_API struct tfl_mask tfl_own_mask(void);
/* Takes a share of the node's cores, from the masks of the ranks that run there. */
TFL_MODULE_API void tfl_share_cores(const struct tfl_mask *masks, int count, int own);

#endif
