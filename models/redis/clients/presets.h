/* presets.h: the client libraries, each as a set of settings. */
#pragma once
#include "models/redis/clients/settings.h"

/* By their place in client_presets. */
const struct client_settings *preset_settings(int preset);
