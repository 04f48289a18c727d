/* examples.h: the files in scenarios/, which cmake/examples.cmake builds into the program. */
#pragma once

/* Both end with NULL. */
extern const char *const example_names[];
extern const char *const example_texts[];
