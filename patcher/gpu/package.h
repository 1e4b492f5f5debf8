/* The files of one distribution that hold GPU code, judged as a whole. */
#ifndef WHEELFIX_GPU_PACKAGE_H
#define WHEELFIX_GPU_PACKAGE_H

#include "patcher/gpu/fit.h"
#include "patcher/world/target.h"

struct gpu_file {
    const struct file *file;
    const struct gpu_code *code;
    bool is_required; /* a required import loads it */
    bool decides;     /* set by gpu_package_settle */
};

struct gpu_package {
    LIST_OF(struct gpu_file);
    unsigned vendors; /* set by gpu_package_settle */
};

/* Call it once all the files are in. A package runs on a card if any of its files does, since many
 * have a file for one card only. But where the required files hold most of the containers, they
 * alone decide: torch is of no use on a card that only its linear algebra was built for. */
void gpu_package_settle(struct gpu_package *package);

/* The best fit of the files that decide. */
enum gpu_fit gpu_package_fit(const struct gpu_table *table, const struct gpu_package *package,
                             const struct gpu_card *card, unsigned branch);

/* The oldest branch of the table under which it runs on the card, or 0. */
unsigned gpu_package_oldest_driver(const struct gpu_table *table, const struct gpu_package *package,
                                   const struct gpu_card *card);

/* The targets of its files, each once: cubins, then PTX, then AMD's, each oldest first. With
 * `only_usual`, those that at least half of the containers of a deciding file have. */
struct strings gpu_target_names(const struct gpu_package *package, bool only_usual,
                                struct arena *arena);

#endif
