/* names.h: in names, letter case, the Unicode form and the choice of - or _ do not matter. */
#pragma once
#include <stdbool.h>

/* The spelling that all matching names share. Free it. */
char *name_fold(const char *name);
/* Like strcmp. */
int names_compare(const char *name, const char *other);
/* False if `other` is NULL. */
bool names_match(const char *name, const char *other);
/* The index of `name` in a NULL-terminated list, or -1. */
int names_find(const char *const *names, const char *name);
/* "did you mean 'nearest'? Expected one of: a, b", to answer an unknown name. A long list is
 * left out if a name is near. Free it. */
char *names_hint(const char *const *names, const char *unknown);
