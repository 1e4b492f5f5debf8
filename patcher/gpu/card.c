#include "patcher/gpu/card.h"

#include <stdlib.h>

#include "patcher/base/text.h"

#define DIGITS "0123456789"

struct gpu_card gpu_card_of_capability(unsigned capability, struct arena *arena)
{
    return (struct gpu_card){GPU_NVIDIA, capability, arena_printf(arena, "sm_%u", capability),
                             NULL};
}

/* 0 if it is malformed. */
static unsigned capability_of(const char *text)
{
    const char *number = text_after(text, "sm_");
    bool is_dotted = !number;
    number = is_dotted ? text : number;
    size_t digits = strspn(number, DIGITS);
    const char *rest = number + digits;
    unsigned value = (unsigned)strtoul(number, NULL, 10);
    if (is_dotted) {
        if (rest[0] != '.' || !text_is_digit(rest[1]))
            return 0;
        value = value * 10 + (unsigned)(rest[1] - '0');
        digits++;
        rest += 2;
    }
    rest += *rest == 'a' || *rest == 'f';
    return *number != '0' && (digits == 2 || digits == 3) && !*rest ? value : 0;
}

static bool is_amd_processor(const char *text)
{
    const char *rest = text_after(text, "gfx");
    size_t length = rest && text_is_digit(*rest) ? strspn(rest, DIGITS "abcdef") : 0;
    if (length != 3 && length != 4)
        return false;
    for (rest += length; *rest == ':'; rest += length + 2) {
        length = strspn(rest + 1, "abcdefghijklmnopqrstuvwxyz");
        if (!length || (rest[length + 1] != '+' && rest[length + 1] != '-'))
            return false;
    }
    return !*rest;
}

bool gpu_card_parse(struct gpu_card *card, const char *text, struct arena *arena)
{
    char *lower = arena_string(arena, text);
    for (char *c = lower; *c; c++)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    unsigned capability = capability_of(lower);
    *card = capability ? gpu_card_of_capability(capability, arena)
                       : (struct gpu_card){.vendor = GPU_AMD, .architecture = lower};
    return capability || is_amd_processor(lower);
}

void gpu_cards_add(struct gpu_cards *cards, struct gpu_card card, struct arena *arena)
{
    LIST_EACH (other, cards)
        if (text_equal(other->architecture, card.architecture))
            return;
    LIST_PUSH(arena, cards, card);
}

const char *gpu_cards_describe(const struct gpu_cards *cards, struct arena *arena)
{
    struct strings names = {0};
    LIST_EACH (card, cards)
        LIST_PUSH(arena, &names,
                  card->model ? arena_printf(arena, "%s (%s)", card->model, card->architecture)
                              : card->architecture);
    return strings_join(arena, &names, ", ");
}
