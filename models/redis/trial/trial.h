/* trial.h: a fleet with its application, its operator and its oracle, as the sampler runs it. */
#pragma once
#include "sim/rare/system.h"

/* Its setup is a `struct setup`. Each batch keeps its first incident and its slowest. */
extern const struct system_type trial_type;
