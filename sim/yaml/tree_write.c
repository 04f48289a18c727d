/* Writes a tree back as YAML, leaving the quoting to libyaml. */
#include <string.h>
#include <yaml.h>

#include "sim/yaml/tree.h"

static int append(void *text, unsigned char *bytes, size_t length)
{
    g_string_append_len(text, (const char *)bytes, (gssize)length);
    return 1;
}

static int add_scalar(yaml_document_t *document, const char *text, bool is_null)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1); /* A file's name may be any bytes. */
    bool looks_null = !*text || g_str_equal(text, "~") || g_ascii_strcasecmp(text, "null") == 0;
    yaml_scalar_style_t style = looks_null && !is_null ? YAML_SINGLE_QUOTED_SCALAR_STYLE
                                : strchr(text, '\n')   ? YAML_LITERAL_SCALAR_STYLE
                                                       : YAML_ANY_SCALAR_STYLE;
    return yaml_document_add_scalar(document, NULL, (yaml_char_t *)valid, -1, style);
}

static int add_tree(yaml_document_t *document, const struct tree *tree, bool one_line)
{
    if (tree->kind == TREE_NULL)
        return add_scalar(document, "null", true);
    if (tree->kind == TREE_SCALAR)
        return add_scalar(document, tree->text, false);
    if (tree->kind == TREE_LIST) {
        int list = yaml_document_add_sequence(document, NULL, YAML_FLOW_SEQUENCE_STYLE);
        for (size_t i = 0; i < tree->count; i++)
            yaml_document_append_sequence_item(document, list,
                                               add_tree(document, tree->children[i], true));
        return list;
    }
    int map = yaml_document_add_mapping(
        document, NULL, one_line ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE);
    for (size_t i = 0; i < tree->count; i++) {
        int key = add_scalar(document, tree->children[i]->key, false);
        yaml_document_append_mapping_pair(document, map, key,
                                          add_tree(document, tree->children[i], one_line));
    }
    return map;
}

char *tree_write(const struct tree *tree, bool one_line)
{
    GString *text = g_string_new("");
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
    add_tree(&document, tree, one_line);
    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append, text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, &document); /* Frees the document. */
    yaml_emitter_delete(&emitter);
    char *written = g_string_free(text, FALSE);
    return one_line ? g_strchomp(written) : written;
}
