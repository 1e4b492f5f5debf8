#include "tests/support/base_kit.h"
#include "wheel/zip/decoder.h"

/* In this program, ISA-L forgets the content before a block. */
int __wrap_isal_inflate_set_dict(void *state, uint8_t *window, uint32_t size);
int __wrap_isal_inflate_set_dict(void *state, uint8_t *window, uint32_t size)
{
    (void)state, (void)window, (void)size;
    return 0;
}

static void start_without_bits(void *state, struct slice window, unsigned count, unsigned bits)
{
    (void)count, (void)bits;
    zlib_decoder.start(state, window, 0, 0);
}

static enum decoder_status run_without_stopping(void *state, struct decoder_flow *flow, bool stop)
{
    (void)stop;
    return zlib_decoder.run(state, flow, false);
}

static enum decoder_status run_to_a_whole_byte(void *state, struct decoder_flow *flow, bool stop)
{
    enum decoder_status status = zlib_decoder.run(state, flow, stop);
    flow->unused_bits = 0;
    return status;
}

static void the_proof_tells_a_sound_decoder_from_a_flawed_one(void **state)
{
    (void)state;
    assert_true(decoder_prove(&zlib_decoder));
    struct decoder flawed[] = {zlib_decoder, zlib_decoder, zlib_decoder};
    flawed[0].start = start_without_bits;
    flawed[1].run = run_without_stopping;
    flawed[2].run = run_to_a_whole_byte;
    for (size_t i = 0; i < ARRAY_COUNT(flawed); i++)
        assert_false(decoder_prove(&flawed[i]));
}

static void zlib_stands_in_for_an_isal_that_fails_the_proof(void **state)
{
    (void)state;
#ifndef WHEELFIX_HAVE_ISAL
    skip();
#endif
    assert_ptr_equal(decoder_fastest(), &zlib_decoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_proof_tells_a_sound_decoder_from_a_flawed_one),
        cmocka_unit_test(zlib_stands_in_for_an_isal_that_fails_the_proof),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
