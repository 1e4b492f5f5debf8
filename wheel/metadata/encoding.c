#include "wheel/metadata/encoding.h"

#include <jansson.h>

const char *encoding_fault(struct slice text)
{
    if (text.size >= 2
        && (memcmp(text.data, "\xff\xfe", 2) == 0 || memcmp(text.data, "\xfe\xff", 2) == 0))
        return "it is UTF-16 or UTF-32, not UTF-8";
    if (text.size && memchr(text.data, 0, text.size))
        return "it holds zero bytes, so it is not UTF-8 text";
    return NULL;
}

/* Jansson makes a string of nothing else. */
bool encoding_is_utf8(struct slice text)
{
    json_t *string = json_stringn(text.size ? (const char *)text.data : "", text.size);
    bool is_utf8 = string != NULL;
    json_decref(string);
    return is_utf8;
}
