#include "patcher/report/printer.h"

#include "patcher/base/escape.h"

void print_text(const struct printer *printer, enum tint tint, const char *text)
{
    static const char *const codes[] = {NULL, "1;31", "1;33", "36", "32", "1"};
    struct buffer safe = {0};
    escape_for_terminal(&safe, text);
    if (printer->colour && tint)
        fprintf(printer->stream, "\033[%sm%s\033[0m", codes[tint], buffer_text(&safe));
    else
        fputs(buffer_text(&safe), printer->stream);
    buffer_release(&safe);
}

void print_end(const struct printer *printer)
{
    fputc('\n', printer->stream);
}

void print_row(const struct printer *printer, const char *label, const char *text)
{
    fprintf(printer->stream, "  %-10s ", label);
    print_text(printer, TINT_NONE, text);
    print_end(printer);
}

const char *printer_list(const struct printer *printer, const struct strings *items, size_t most)
{
    struct strings shown = *items;
    if (printer->verbosity != VERBOSITY_FULL)
        shown.count = MIN_OF(shown.count, most);
    const char *list = strings_join(printer->arena, &shown, ", ");
    return shown.count == items->count
             ? list
             : arena_printf(printer->arena, "%s and %zu more", list, items->count - shown.count);
}

const char *printer_count(const struct printer *printer, size_t count, const char *noun)
{
    return arena_printf(printer->arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

void print_failure(const char *message)
{
    struct printer printer = {.stream = stderr};
    fputs("wheelfix: ", stderr);
    print_text(&printer, TINT_NONE, message);
    print_end(&printer);
}
