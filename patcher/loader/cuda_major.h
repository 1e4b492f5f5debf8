/* Which CUDA release a file belongs to. A library's own number does not say: libcufft.so.11 is
 * CUDA 12's, and libcurand.so.10 is everyone's. */
#ifndef WHEELFIX_LOADER_CUDA_MAJOR_H
#define WHEELFIX_LOADER_CUDA_MAJOR_H

#include "patcher/loader/loader.h"

/* From the file, else from the other files of its distribution, else from that distribution's
 * requirements. A file of the host's goes by the CUDA runtime beside it. 0 if nothing says, or if
 * the witnesses disagree. */
unsigned cuda_major_of(struct loader *loader, struct object *object);

#endif
