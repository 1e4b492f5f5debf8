/* Any bytes as a section of NVIDIA's fat binaries. The header cache must not change what is read,
 * and damage must never give a verdict. */
#include "tests/support/fuzz_require.h"
#include "tests/support/gpu_kit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_section(".nv_fatbin", (struct slice){data, size});
    return 0;
}
