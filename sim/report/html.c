#include "sim/report/html.h"

#include <stdbool.h>

static const char STYLE[] =
    "body{margin:0;color:#1d2329;background:#fff;font:16px/1.5 system-ui,sans-serif}\n"
    "main{max-width:72rem;margin:auto;padding:1.5rem 1rem 4rem;overflow-wrap:anywhere}\n"
    "h1{font-size:1.7rem;line-height:1.25;margin:0}\n"
    "h2{font-size:1.25rem;margin:2.5rem 0 .6rem;border-bottom:1px solid #d8dde2}\n"
    "h3{font-size:1rem;margin:1.5rem 0 .2rem}\n"
    "a{color:#005a8e}\n"
    "article+article{margin-top:4rem;padding-top:2rem;border-top:4px solid #1d2329}\n"
    "nav{display:flex;flex-wrap:wrap;gap:.2rem 1.2rem;margin-top:1rem}\n"
    ".aside{color:#56606a;margin:.3rem 0;font-size:.9em}\n"
    ".aside:empty{display:none}\n"
    ".answer{margin-top:1.2rem;padding:.3rem 1.1rem;background:#eef5fa;border-left:5px solid "
    "#0072b2}\n"
    ".lead{font-size:1.25rem;line-height:1.4;font-weight:600}\n"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:.4rem 1rem}\n"
    "dt{font-weight:600;grid-column:1}\n"
    "dd{margin:0;grid-column:2}\n"
    "figure{margin:1.2rem 0;max-width:56rem}\n"
    ".topic{display:flex;flex-wrap:wrap;align-items:flex-start;gap:0 2.5rem}\n"
    ".topic figure{flex:1 1 32rem;max-width:46rem;margin-block:.4rem}\n"
    "img{display:block;width:100%;aspect-ratio:16/9}\n"
    ".scroll{overflow-x:auto}\n"
    "table{border-collapse:collapse;font-size:.9rem;margin:.4rem 0;overflow-wrap:normal}\n"
    "th,td{padding:.25rem 1.1rem .25rem 0;text-align:left;vertical-align:top}\n"
    "th{border-bottom:2px solid #1d2329;vertical-align:bottom}\n"
    "td{border-bottom:1px solid #e3e7eb}\n"
    ".number{text-align:right;padding-left:.4rem;font-variant-numeric:tabular-nums}\n"
    ".figures{font-variant-numeric:tabular-nums}.figures td:not([colspan]){white-space:nowrap}\n"
    "td.number,.tight{white-space:nowrap}\n"
    ".long{overflow-wrap:anywhere;min-width:7rem}\n"
    ".tag{padding:0 .45rem;border-radius:.3rem;background:#e9ecef;white-space:nowrap}\n"
    ".measured{background:#c9eee2}\n"
    ".default{background:#fbe9c0}\n"
    "pre{padding:.7rem .9rem;background:#f4f6f8;overflow-x:auto;font-size:.85rem}\n"
    ".answer pre{background:#fff;font-size:1rem;white-space:pre-wrap}\n"
    "details{margin:1rem 0}\n"
    "summary{cursor:pointer;color:#005a8e}\n"
    "@media(max-width:36rem){dl{display:block}dd{margin-bottom:.5rem}.lead{font-size:1.1rem}\n"
    ".stack{display:flex;flex-wrap:wrap;border-bottom:1px solid #e3e7eb;padding:.25rem 0}\n"
    ".stack>*{border:0;padding:0 .6rem 0 0;font-weight:600}.stack:has(th){display:none}\n"
    ".stack .wide{order:1;flex-basis:100%;font-weight:400}\n"
    "th,td{padding-right:.6rem}table{font-size:.8rem}figure{margin:1rem -1rem}\n"
    ".figures td:not([colspan]){white-space:normal}}\n"
    "@media print{nav{display:none}figure,tr,.topic>*{break-inside:avoid}"
    ".topic figure{max-width:32rem}h2,h3{break-after:avoid}\n"
    "pre{white-space:pre-wrap}table{font-size:.75rem}.figures "
    "td:not([colspan]){white-space:normal}}\n";

void html_add(GString *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(markup, -1); /* A file's name may be any bytes. */
    g_string_append(page, valid);
}

void html_element(GString *page, const char *tag, const char *attributes, char *text)
{
    g_string_append_printf(page, "<%s%s>", tag, attributes);
    html_add(page, "%s</%s>", text, tag);
    g_free(text);
}

void html_table(GString *page, struct text_table *table)
{
    const GPtrArray *headings = table->rows->pdata[0];
    g_string_append(page, TABLE_START);
    for (guint i = 0; i < table->rows->len; i++) {
        const GPtrArray *row = table->rows->pdata[i];
        g_string_append(page, "<tr class=\"figures\">");
        for (guint j = 0; j < row->len; j++)
            if (j + 1 == row->len && j + 1 < headings->len) /* As in a terminal, it runs on. */
                html_add(page, "<td colspan=\"%u\">%s", headings->len - j, (char *)row->pdata[j]);
            else
                html_add(page, i ? "<td>%s" : "<th>%s", (char *)row->pdata[j]);
        g_string_append_c(page, '\n');
    }
    g_string_append(page, TABLE_END);
    text_table_free(table);
}

void html_notes(GString *page, const char *notes)
{
    if (!*notes)
        return;
    g_auto(GStrv) lines = g_strsplit(notes, "\n", -1);
    g_string_append(page, "<dl>");
    for (char **line = lines; **line; line++) {
        const bool continues = **line == ' ';
        char *text = continues ? *line : strchr(*line, ':') + 1;
        if (!continues) {
            g_autofree char *lead = g_strndup(*line, text - *line - 1);
            html_add(page, "\n<dt>%s<dd>", lead);
        }
        html_add(page, "%s ", g_strchug(text));
    }
    g_string_append(page, "</dl>\n");
}

void html_head(GString *page, const char *title)
{
    html_add(page,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
             "<meta http-equiv=\"Content-Security-Policy\""
             " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<title>%s</title>\n",
             title);
    g_string_append_printf(page, "<style>\n%s</style>\n", STYLE);
}
