/* Any bytes as a section of AMD's offload bundles. The header cache must not change what is read,
 * and damage must never give a verdict. */
#include "tests/support/fuzz_require.h"
#include "tests/support/gpu_kit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_section(".hip_fatbin", (struct slice){data, size});
    return 0;
}
