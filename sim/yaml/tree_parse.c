/* Builds a tree from libyaml's events, which unlike its loader can be stopped at a limit. */
#include <string.h>
#include <yaml.h>

#include "sim/yaml/names.h"
#include "sim/yaml/tree.h"

struct anchor {
    const struct tree *tree;
    size_t values, height;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    GPtrArray *arena;
    const struct tree_origin *origin;
    GHashTable *anchors;    /* name -> struct anchor */
    size_t values, deepest; /* So far, as if each alias were written out. */
    size_t aliased_bytes;
    GError **error;
};

static struct tree *read_value(struct reader *reader, size_t depth);

/* For the causes that cannot be seen in an editor. */
static const char *syntax_remedy(const struct reader *reader)
{
    if (*reader->parser.buffer.pointer == '\t')
        return "; indent with spaces, not tabs";
    return strstr(reader->text, ":\u00a0") ? "; a colon has a no-break space after it" : "";
}

static bool refuse_syntax(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    struct tree at = {.origin = reader->origin, .line = parser->problem_mark.line + 1};
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset; i++)
            at.line += reader->text[i] == '\n';
        return tree_refuse(&at, "", reader->error, "%s; save it as UTF-8 text", parser->problem);
    }
    const char *context = parser->context
                              ? arena_printf(reader->arena, " (%s from line %zu)", parser->context,
                                             parser->context_mark.line + 1)
                              : "";
    return tree_refuse(&at, "", reader->error, "not valid YAML: %s%s%s", parser->problem,
                       reader->origin->is_file ? context : "", syntax_remedy(reader));
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || refuse_syntax(reader);
}

static struct tree *new_tree(const struct reader *reader)
{
    struct tree *tree = arena_allocate(reader->arena, 1, sizeof *tree);
    *tree = (struct tree){
        .text = "", .origin = reader->origin, .line = reader->event.start_mark.line + 1};
    return tree;
}

static bool count_values(struct reader *reader, const struct tree *at, size_t values, size_t depth)
{
    reader->values += values;
    reader->deepest = MAX(reader->deepest, depth);
    if (depth > TREE_MOST_DEPTH)
        return tree_refuse(at, "", reader->error, "nested deeper than the limit of %d levels",
                           TREE_MOST_DEPTH);
    return reader->values <= TREE_MOST_VALUES ||
           tree_refuse(at, "", reader->error,
                       "more than the limit of %d values, with aliases written out",
                       TREE_MOST_VALUES);
}

static bool read_alias(struct reader *reader, struct tree *tree, size_t depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct anchor *anchor = g_hash_table_lookup(reader->anchors, name);
    if (!anchor)
        return tree_refuse(tree, "", reader->error, "*%s needs a complete &%s above it", name,
                           name);
    size_t line = tree->line;
    *tree = *anchor->tree;
    tree->line = line;
    reader->aliased_bytes += tree_bytes(tree);
    if (reader->aliased_bytes > (size_t)TREE_MOST_MEGABYTES << 20)
        return tree_refuse(tree, "", reader->error,
                           "aliases stand for more than the limit of %d MB", TREE_MOST_MEGABYTES);
    return count_values(reader, tree, anchor->values, depth + anchor->height);
}

static bool read_scalar(struct reader *reader, struct tree *tree)
{
    static const char *const nulls[] = {"", "~", "null", NULL};
    tree->text = arena_keep(reader->arena, g_strdup((const char *)reader->event.data.scalar.value));
    bool is_null = reader->event.data.scalar.plain_implicit && names_find(nulls, tree->text) >= 0;
    tree->kind = is_null ? TREE_NULL : TREE_SCALAR;
    return strlen(tree->text) == reader->event.data.scalar.length ||
           tree_refuse(tree, "", reader->error, "text cannot hold a NUL character");
}

/* Reads the value that follows `key`. `seen` maps the folded keys so far to their trees. */
static struct tree *read_member(struct reader *reader, struct tree *key, GHashTable *seen,
                                size_t depth)
{
    if (key->kind != TREE_SCALAR) {
        tree_expected(key, "", reader->error, "a name before the colon");
        return NULL;
    }
    char *folded = arena_keep(reader->arena, name_fold(key->text));
    const struct tree *first = g_hash_table_lookup(seen, folded);
    if (first) {
        tree_refuse(key, "", reader->error, "'%s' is given twice, first on line %zu; keep one",
                    key->text, first->line);
        return NULL;
    }
    g_hash_table_insert(seen, folded, key);
    struct tree *value = advance(reader) ? read_value(reader, depth) : NULL;
    if (value) {
        value->key = key->text;
        value->line = key->line;
    }
    return value;
}

/* YAML's "<<: *anchor", or a list of them: members that the map does not give itself. */
static bool merge(struct reader *reader, struct tree *from, GPtrArray *children, GHashTable *seen)
{
    if (from->kind != TREE_MAP && from->kind != TREE_LIST)
        return tree_expected(from, "<<", reader->error, "settings to merge");
    for (size_t i = 0; i < from->count; i++) {
        struct tree *child = from->children[i];
        if (from->kind == TREE_LIST) {
            if (!merge(reader, child, children, seen))
                return false;
        } else if (g_hash_table_add(seen, arena_keep(reader->arena, name_fold(child->key)))) {
            g_ptr_array_add(children, child);
        }
    }
    return true;
}

static bool read_children(struct reader *reader, struct tree *tree, size_t depth)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    struct tree *merged = NULL;
    for (;;) {
        if (!advance(reader))
            return false;
        if (reader->event.type == YAML_SEQUENCE_END_EVENT ||
            reader->event.type == YAML_MAPPING_END_EVENT)
            break;
        struct tree *child = read_value(reader, depth + 1);
        if (child && tree->kind == TREE_MAP)
            child = read_member(reader, child, seen, depth + 1);
        if (!child)
            return false;
        if (tree->kind == TREE_MAP && strcmp(child->key, "<<") == 0)
            merged = child;
        else
            g_ptr_array_add(children, child);
    }
    if (merged && !merge(reader, merged, children, seen))
        return false;
    tree->children = arena_keep(reader->arena, g_ptr_array_steal(children, &tree->count));
    return true;
}

static const yaml_char_t *anchor_name(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return event->data.scalar.anchor;
    return event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                   : event->data.sequence_start.anchor;
}

/* Reads the value that the current event starts. */
static struct tree *read_value(struct reader *reader, size_t depth)
{
    struct tree *tree = new_tree(reader);
    yaml_event_type_t type = reader->event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(reader, tree, depth) ? tree : NULL;
    char *name = arena_keep(reader->arena, g_strdup((const char *)anchor_name(&reader->event)));
    size_t values_before = reader->values, deepest_before = reader->deepest;
    reader->deepest = 0;
    tree->kind = type == YAML_MAPPING_START_EVENT ? TREE_MAP : TREE_LIST;
    if (!count_values(reader, tree, 1, depth) ||
        !(type == YAML_SCALAR_EVENT ? read_scalar(reader, tree)
                                    : read_children(reader, tree, depth)))
        return NULL;
    if (name) {
        struct anchor *anchor = arena_allocate(reader->arena, 1, sizeof *anchor);
        *anchor = (struct anchor){tree, reader->values - values_before, reader->deepest - depth};
        g_hash_table_insert(reader->anchors, name, anchor);
    }
    reader->deepest = MAX(reader->deepest, deepest_before);
    return tree;
}

/* Empty documents, such as a closing "---" makes, do not count. */
static struct tree *read_stream(struct reader *reader)
{
    struct tree *root = new_tree(reader);
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct tree *document = advance(reader) ? read_value(reader, 0) : NULL;
        if (!document)
            return NULL;
        if (root->kind == TREE_NULL) {
            root = document;
        } else if (document->kind != TREE_NULL) {
            tree_refuse(document, "", reader->error, "a second document; keep one scenario a file");
            return NULL;
        }
    }
    return NULL;
}

struct tree *tree_parse(GPtrArray *arena, const char *text, size_t length,
                        struct tree_origin origin, GError **error)
{
    g_autoptr(GHashTable) anchors = g_hash_table_new(g_str_hash, g_str_equal);
    struct reader reader = {.text = text,
                            .arena = arena,
                            .origin = arena_keep(arena, g_memdup2(&origin, sizeof origin)),
                            .anchors = anchors,
                            .error = error};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    struct tree *root = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}
