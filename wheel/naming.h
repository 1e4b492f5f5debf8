/* The file name that a wheel should have, whatever it is called now. */
#ifndef WHEELFIX_WHEEL_NAMING_H
#define WHEELFIX_WHEEL_NAMING_H

#include "patcher/base/slice.h"
#include "wheel/file_name.h"

/* Keeps a valid `file_name`, undoes what browsers and file managers do to one, and otherwise makes
 * a name from the `.dist-info` folder's name and the text of WHEEL. */
bool wheel_name_choose(struct wheel_name *name, const char *file_name, const char *dist_info,
                       struct slice wheel_text, struct arena *arena, struct error *err);

#endif
