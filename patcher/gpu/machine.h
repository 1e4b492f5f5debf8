/* The cards and the driver that a model is judged for, and the GPU code of its files. --gpu and
 * --driver come first. What they leave open is this machine's, if that is the world's host and
 * `--gpu none` was not given. Each answer is found when it is first asked for, and then kept. */
#ifndef WHEELFIX_GPU_MACHINE_H
#define WHEELFIX_GPU_MACHINE_H

#include "patcher/catalog/gpus.h"
#include "patcher/gpu/driver.h"
#include "patcher/gpu/host_cards.h"
#include "patcher/resolve/model.h"

#define NO_GPU "none" /* as a value of --gpu */

const struct gpu_table *machine_table(struct model *model);

/* NULL if the file has none. */
const struct gpu_code *machine_code_of(struct model *model, const struct file *file);

/* Whether it is one of NVIDIA's or AMD's own libraries, under its name or a bundler's. */
bool machine_is_vendor_library(struct model *model, const struct file *file);

/* Whether anything may be asked of this machine. */
bool machine_is_asked(const struct model *model);

/* Those of --gpu. */
struct gpu_cards machine_named_cards(struct model *model);

/* `library` is what the loader finds for the driver's name, or NULL. The result is NULL if there is
 * no driver. It may run nvidia-smi, if the library does not tell its version. */
const struct nvidia_driver *machine_driver(struct model *model, const struct file *library);

/* This machine's. The first runs nvidia-smi. */
const struct nvidia_answer *machine_nvidia_cards(struct model *model);
const struct gpu_cards *machine_amd_cards(struct model *model);

#endif
