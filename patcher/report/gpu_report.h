/* What a wheel runs on, as a line of text and as JSON. */
#ifndef WHEELFIX_REPORT_GPU_REPORT_H
#define WHEELFIX_REPORT_GPU_REPORT_H

#include <jansson.h>

#include "patcher/check/gpu_summary.h"
#include "patcher/report/printer.h"

/* Prints nothing for NULL. */
void gpu_summary_print(const struct printer *printer, const struct gpu_summary *summary);

/* NULL if memory has run out. */
json_t *gpu_summary_json(const struct gpu_summary *summary);

#endif
