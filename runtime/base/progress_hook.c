#include "runtime/base/progress_hook.h"

thread_local void (*tfl_progress_hook)(void);
