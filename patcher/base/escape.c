#include "patcher/base/escape.h"

/* The length of the character at `text`, or 0 if it is not well-formed UTF-8. */
static size_t decode(const unsigned char *text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = text[0];
    if (text[0] < 0x80)
        return 1;
    size_t length = 0;
    while (length < 5 && text[0] << length & 0x80)
        length++;
    if (length < 2 || length > 4)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3fU);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
    bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text;
}

void escape_for_terminal(struct buffer *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        uint32_t code;
        size_t length = decode(at, &code);
        if (length && !is_control(code)) {
            buffer_append(out, at, length);
            at += length;
        } else {
            buffer_printf(out, "\\x%02x", *at++);
        }
    }
}

void escape_to_utf8(struct buffer *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        uint32_t code;
        size_t length = decode(at, &code);
        if (length)
            buffer_append(out, at, length);
        else
            buffer_append_string(out, "\xef\xbf\xbd");
        at += length ? length : 1;
    }
}
