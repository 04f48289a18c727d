/* cachequake.h: hash slots, key placement and mirror arbitration, as the simulator uses them.
 * Build with the flags from `pkg-config --cflags --libs cachequake`. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "cachequake/arbitration.h"
#include "cachequake/placement.h"
#include "cachequake/slots.h"

#ifdef __cplusplus
}
#endif
