/* program.h: runs the cachequake binary as a user does, in a scratch folder. */
#pragma once
#include <gio/gio.h>
#include <stdbool.h>

#include "tests/support/check.h"

/* A test that runs in a new, empty working directory. */
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)
int scratch_enter(void **state);
int scratch_leave(void **state);

/* Every string returned here lasts until the end of the test. */
struct outcome {
    int status; /* The exit status, or minus the signal that ended it. */
    const char *out, *err;
};

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define cachequake(...) program_finish(program_start(ARGUMENTS(__VA_ARGS__)), "")
/* The same for any program on PATH, such as one that starts CACHEQUAKE_BINARY. */
#define run_tool(...) program_finish(tool_start(ARGUMENTS(__VA_ARGS__)), "")

GSubprocess *tool_start(const char *const *words);
GSubprocess *program_start(const char *const *arguments);
struct outcome program_finish(GSubprocess *process, const char *input);

void write_file(const char *path, const char *text);
/* Runs a statement. Returns its rows as "a|b\nc|d", or "" if it fails. */
const char *query(const char *database, const char *statement);
const char *file_checksum(const char *path);
bool file_exists(const char *path);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
#define assert_status(outcome, status) check_status(outcome, status, __FILE__, __LINE__)
/* Exit status 2, no results, and `part` in the message. */
#define assert_refused(outcome, part) check_refused(outcome, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);
void check_status(struct outcome outcome, int status, const char *file, int line);
void check_refused(struct outcome outcome, const char *part, const char *file, int line);
