#include "curvesmith_driver.h"

#include "curvesmith_curves.h"

typedef curvesmith_context context;
typedef curvesmith_status status;

#define TRY(call)                                       \
    do {                                                \
        status outcome = (call);                        \
        if (outcome != CURVESMITH_OK) return outcome;   \
    } while (0)

static const uint8_t input_words[CURVESMITH_SLOT_COUNT] = CURVESMITH_INPUT_WORDS;
static const uint8_t result_words[CURVESMITH_SLOT_COUNT] = CURVESMITH_RESULT_WORDS;

/* Volatile, so that the stores outlive the optimiser. */
static void wipe(void *buffer, size_t size) {
    volatile uint8_t *bytes = (volatile uint8_t *)buffer;
    while (bytes && size) bytes[--size] = 0;
}

static curvesmith_operand operand(uint32_t slot, const uint8_t *bytes, size_t size) {
    curvesmith_operand made;
    made.slot = slot;
    made.bytes = bytes;
    made.size = size;
    return made;
}

/* ---- Registers ---- */

static status get(context *core, uint32_t offset, uint32_t *word) {
    return core->read(core->user, offset, word) ? CURVESMITH_BUS_ERROR : CURVESMITH_OK;
}

static status put(context *core, uint32_t offset, uint32_t word) {
    return core->write(core->user, offset, word) ? CURVESMITH_BUS_ERROR : CURVESMITH_OK;
}

static status draw(context *core, uint8_t *bytes, size_t size) {
    int failed = !core->random || core->random(core->user, bytes, size);
    return failed ? CURVESMITH_NO_RANDOMNESS : CURVESMITH_OK;
}

/* Writes every word of the slot, so that nothing older shows through a short operand. */
static status put_operand(context *core, const curvesmith_operand *operand) {
    size_t left = operand->size;
    for (uint32_t index = 0; index < input_words[operand->slot]; index++) {
        uint32_t word = 0;
        for (unsigned shift = 0; shift < 32 && left; shift += 8)
            word |= (uint32_t)operand->bytes[--left] << shift;
        TRY(put(core, CURVESMITH_OPERAND(operand->slot, index), word));
    }
    return CURVESMITH_OK;
}

static status get_result(context *core, uint32_t slot, uint8_t *bytes, size_t size) {
    status result = CURVESMITH_OK;
    uint32_t word;
    for (uint32_t index = 0; size && result == CURVESMITH_OK; index++) {
        word = 0;
        if (index < result_words[slot]) result = get(core, CURVESMITH_OPERAND(slot, index), &word);
        for (unsigned shift = 0; shift < 32 && size; shift += 8)
            bytes[--size] = (uint8_t)(word >> shift);
    }
    wipe(&word, sizeof word);
    return result;
}

/* ---- One command ---- */

static status feed(context *core) {
    uint32_t word;
    status result = draw(core, (uint8_t *)&word, sizeof word);
    if (result == CURVESMITH_OK) result = put(core, CURVESMITH_REG_STREAM, word);
    wipe(&word, sizeof word);
    return result;
}

/* One look at the core, which is fed if it asks. */
static status attend(context *core, uint32_t *state) {
    TRY(get(core, CURVESMITH_REG_STATUS, state));
    if (*state & CURVESMITH_STATUS_HUNGRY_MASK) TRY(feed(core));
    return *state & CURVESMITH_STATUS_BUSY_MASK ? CURVESMITH_BUSY : CURVESMITH_OK;
}

static status await(context *core, uint32_t polls, uint32_t *state) {
    for (polls = polls ? polls : CURVESMITH_CYCLE_LIMIT; polls; polls--) {
        status result = attend(core, state);
        if (result != CURVESMITH_BUSY) return result;
        if (core->idle && !(*state & CURVESMITH_STATUS_HUNGRY_MASK)) core->idle(core->user);
    }
    return CURVESMITH_TIMEOUT;
}

/* The wipe is short, and gets the full limit even where the caller has set a small one. */
static status clear(context *core) {
    uint32_t state;
    core->started = 0;
    TRY(put(core, CURVESMITH_REG_CONTROL, CURVESMITH_CONTROL_ABORT_MASK));
    TRY(await(core, 0, &state));
    return put(core, CURVESMITH_REG_CONTROL, CURVESMITH_CONTROL_ACKNOWLEDGE_MASK);
}

static int has_command(uint32_t command) {
    return command < 32 && (CURVESMITH_COMMANDS >> command & 1);
}

static status check_ready(const context *core, uint32_t command) {
    if (!core->identified) return CURVESMITH_WRONG_CORE;
    if (core->started) return CURVESMITH_BUSY;
    return has_command(command) ? CURVESMITH_OK : CURVESMITH_UNSUPPORTED;
}

static status begin(context *core, uint32_t command, const curvesmith_operand *operands,
                    size_t count) {
    uint32_t state;
    for (size_t i = 0; i < count; i++) {
        if (!operands || !operands[i].bytes || operands[i].slot >= CURVESMITH_SLOT_COUNT ||
            !input_words[operands[i].slot] || operands[i].size > 4u * input_words[operands[i].slot])
            return CURVESMITH_BAD_ARGUMENT;
    }
    status result = await(core, 0, &state); /* A reset starts a wipe. */
    for (size_t i = 0; i < count && result == CURVESMITH_OK; i++)
        result = put_operand(core, &operands[i]);
    if (result == CURVESMITH_OK) result = put(core, CURVESMITH_REG_COMMAND, command);
    if (result == CURVESMITH_OK) core->started = 1;
    else clear(core);
    return result;
}

static void expect(context *core, int is_point, size_t count, size_t bytes) {
    core->is_point = (uint8_t)is_point;
    core->first_result = CURVESMITH_SLOT_RESULT0;
    core->result_count = count;
    core->result_bytes = bytes;
}

static int fits_output(const context *core, const uint8_t *output, size_t size) {
    return size == core->is_point + core->result_count * core->result_bytes && (output || !size);
}

static status collect(context *core, uint8_t *output) {
    uint32_t state;
    TRY(await(core, core->poll_limit, &state));
    TRY(get(core, CURVESMITH_REG_CYCLES, &core->cycles));
    uint32_t code = (state & CURVESMITH_STATUS_CODE_MASK) >> CURVESMITH_STATUS_CODE_SHIFT;
    if (code == CURVESMITH_CODE_NONE) return CURVESMITH_ABORTED; /* It was reset. */
    if (code != CURVESMITH_CODE_OK) return (status)code;
    if (core->is_point) *output++ = 0x04;
    for (uint32_t i = 0; i < core->result_count; i++, output += core->result_bytes)
        TRY(get_result(core, core->first_result + i, output, core->result_bytes));
    return CURVESMITH_OK;
}

/* Whatever happened, the core ends wiped: a shared secret is a result too. */
static status end(context *core, uint8_t *output) {
    status result = collect(core, output), cleared = clear(core);
    return result == CURVESMITH_OK ? cleared : result;
}

/* The second half of a blocking call, given the outcome of the first. */
static status complete(context *core, status begun, uint8_t *output, size_t size) {
    TRY(begun);
    if (fits_output(core, output, size)) return end(core, output);
    clear(core);
    return CURVESMITH_BAD_ARGUMENT;
}

static status begin_raw(context *core, uint32_t command, const curvesmith_operand *operands,
                        size_t operand_count, size_t result_count, size_t output_size) {
    TRY(check_ready(core, command));
    if (result_count > CURVESMITH_RESULT_COUNT) return CURVESMITH_BAD_ARGUMENT;
    if (result_count ? output_size % result_count : output_size) return CURVESMITH_BAD_ARGUMENT;
    expect(core, 0, result_count, result_count ? output_size / result_count : 0);
    return begin(core, command, operands, operand_count);
}

static status load(context *core, const curvesmith_curve *curve) {
    if (has_command(CURVESMITH_COMMAND_LOAD_CURVE)) {
        TRY(check_ready(core, CURVESMITH_COMMAND_LOAD_CURVE));
        if (!curve) return CURVESMITH_BAD_ARGUMENT;
        core->curve = NULL;
        expect(core, 0, 0, 0);
        TRY(begin(core, CURVESMITH_COMMAND_LOAD_CURVE, curve->image, curve->image_count));
        TRY(end(core, NULL));
    } else if (curve != CURVESMITH_OWN_CURVE) {
        return CURVESMITH_UNSUPPORTED;
    }
    core->curve = curve;
    return CURVESMITH_OK;
}

/* Nothing is written to a device until it has shown itself to be this core. */
static status identify(context *core) {
    uint32_t word;
    core->identified = 0;
    if (!core->read || !core->write) return CURVESMITH_BAD_ARGUMENT;
    TRY(get(core, CURVESMITH_REG_ID, &word));
    if (word != CURVESMITH_ID) return CURVESMITH_WRONG_CORE;
    TRY(get(core, CURVESMITH_REG_BUILD, &word));
    if (word != CURVESMITH_BUILD) return CURVESMITH_WRONG_CORE;
    core->identified = 1;
    TRY(clear(core));
    return load(core, CURVESMITH_OWN_CURVE);
}

/* ---- The calls. Each is `enter`, a function above, and `leave`. ---- */

static void enter(context *core) {
    if (core->lock) core->lock(core->user);
}

static status leave(context *core, status result, uint8_t *output, size_t size) {
    if (result != CURVESMITH_OK) wipe(output, size);
    if (core->unlock) core->unlock(core->user);
    return result;
}

status curvesmith_init(context *core) {
    enter(core);
    return leave(core, identify(core), NULL, 0);
}

status curvesmith_abort(context *core) {
    enter(core);
    return leave(core, core->identified ? clear(core) : CURVESMITH_WRONG_CORE, NULL, 0);
}

status curvesmith_enable_interrupt(context *core, int enable) {
    uint32_t word = enable ? CURVESMITH_INTERRUPT_ENABLE_MASK : 0;
    enter(core);
    if (!core->identified) return leave(core, CURVESMITH_WRONG_CORE, NULL, 0);
    return leave(core, put(core, CURVESMITH_REG_INTERRUPT, word), NULL, 0);
}

status curvesmith_poll(context *core) {
    uint32_t state;
    enter(core);
    status result = core->started ? attend(core, &state) : CURVESMITH_ABORTED;
    if (core->started && result != CURVESMITH_OK && result != CURVESMITH_BUSY) clear(core);
    return leave(core, result, NULL, 0);
}

status curvesmith_finish(context *core, uint8_t *output, size_t size) {
    enter(core);
    status begun = core->started ? CURVESMITH_OK : CURVESMITH_ABORTED;
    return leave(core, complete(core, begun, output, size), output, size);
}

status curvesmith_start(context *core, uint32_t command, const curvesmith_operand *operands,
                        size_t operand_count, size_t result_count, size_t size) {
    enter(core);
    status begun = begin_raw(core, command, operands, operand_count, result_count, size);
    return leave(core, begun, NULL, 0);
}

status curvesmith_execute(context *core, uint32_t command, const curvesmith_operand *operands,
                          size_t operand_count, size_t result_count, uint8_t *output, size_t size) {
    enter(core);
    status begun = begin_raw(core, command, operands, operand_count, result_count, size);
    return leave(core, complete(core, begun, output, size), output, size);
}

#if CURVESMITH_DIGEST_BYTES

/* ---- Hashing ---- */

static status put_message_word(context *core, uint32_t word) {
    uint32_t state, polls = core->poll_limit ? core->poll_limit : CURVESMITH_CYCLE_LIMIT;
    while (polls--) {
        TRY(get(core, CURVESMITH_REG_STATUS, &state));
        if (state & CURVESMITH_STATUS_HUNGRY_MASK) return put(core, CURVESMITH_REG_STREAM, word);
        if (!(state & CURVESMITH_STATUS_BUSY_MASK)) return CURVESMITH_ABORTED;
    }
    return CURVESMITH_TIMEOUT;
}

static status begin_hash(context *core, const uint8_t *message, size_t size) {
    if (size && !message) return CURVESMITH_BAD_ARGUMENT;
    TRY(begin_raw(core, CURVESMITH_COMMAND_HASH, NULL, 0, 1, CURVESMITH_DIGEST_BYTES));
    core->first_result = CURVESMITH_SLOT_RESULT2;
    status result = CURVESMITH_OK;
    while (size-- && result == CURVESMITH_OK) result = put_message_word(core, *message++);
    if (result == CURVESMITH_OK) result = put_message_word(core, CURVESMITH_END_OF_MESSAGE);
    if (result != CURVESMITH_OK) clear(core);
    return result;
}

status curvesmith_hash(context *core, const uint8_t *message, size_t message_size, uint8_t *digest,
                       size_t size) {
    enter(core);
    status begun = begin_hash(core, message, message_size);
    return leave(core, complete(core, begun, digest, size), digest, size);
}

#endif /* CURVESMITH_DIGEST_BYTES */

#if CURVESMITH_ELLIPTIC

/* ---- Elliptic curves ---- */

/* Each draw succeeds at least half the time, unless the generator is broken. */
#define DRAW_LIMIT 128

static status check_curve(const context *core, uint32_t command) {
    TRY(check_ready(core, command));
    return core->curve ? CURVESMITH_OK : CURVESMITH_NO_CURVE;
}

static status split_point(const context *core, const uint8_t *point, size_t size,
                          curvesmith_operand *xy) {
    size_t width = core->curve->coordinate_bytes;
    if (!point) return CURVESMITH_BAD_ARGUMENT;
    if (size == 1 + width && (point[0] | 1) == 0x03) return CURVESMITH_UNSUPPORTED; /* Compressed */
    if (size != 1 + 2 * width || point[0] != 0x04) return CURVESMITH_BAD_POINT;
    xy[0] = operand(CURVESMITH_SLOT_X, point + 1, width);
    xy[1] = operand(CURVESMITH_SLOT_Y, point + 1 + width, width);
    return CURVESMITH_OK;
}

/* ECDSA takes a digest's leftmost bits, as many as n has; `buffer` holds them. */
static status cut_digest(const context *core, curvesmith_scheme scheme, const uint8_t *digest,
                         size_t size, uint8_t *buffer, curvesmith_operand *e) {
    size_t width = core->curve->scalar_bytes, excess = 8 * width - core->curve->order_bits;
    if (!digest || !size) return CURVESMITH_BAD_ARGUMENT;
    *e = operand(CURVESMITH_SLOT_E, digest, size);
    if (scheme == CURVESMITH_SM2 || size < width) return CURVESMITH_OK;
    for (size_t i = 0; i < width; i++)
        buffer[i] = (uint8_t)(((i ? (unsigned)digest[i - 1] << 8 : 0) | digest[i]) >> excess);
    *e = operand(CURVESMITH_SLOT_E, buffer, width);
    return CURVESMITH_OK;
}

/* A uniform number from 1 to n-2 (SM2 cannot sign with n-1), with no branch on the one kept. */
static status draw_scalar(context *core, uint8_t *k) {
    const curvesmith_curve *curve = core->curve;
    for (int tries = 0; tries < DRAW_LIMIT; tries++) {
        unsigned borrow = 1, any = 0;
        TRY(draw(core, k, curve->scalar_bytes));
        k[0] &= (uint8_t)(0xff >> (8 * curve->scalar_bytes - curve->order_bits));
        for (size_t i = curve->scalar_bytes; i--;) {
            unsigned low = i == curve->scalar_bytes - 1; /* n is odd, so this makes it n-1. */
            borrow = ((unsigned)(curve->order[i] - low) - k[i] - borrow) >> 8 & 1;
            any |= k[i];
        }
        if ((any != 0) & !borrow) return CURVESMITH_OK;
    }
    return CURVESMITH_NO_RANDOMNESS;
}

static status begin_product(context *core, uint32_t command, const uint8_t *k, size_t k_size,
                            const uint8_t *point, size_t point_size) {
    curvesmith_operand operands[3];
    int is_point = command == CURVESMITH_COMMAND_MUL || command == CURVESMITH_COMMAND_SECRET_MUL;
    TRY(check_curve(core, command));
    if (k_size != core->curve->scalar_bytes) return CURVESMITH_BAD_ARGUMENT;
    if (is_point && !point) {
        point = core->curve->base;
        point_size = 1 + 2 * core->curve->coordinate_bytes;
    }
    operands[0] = operand(CURVESMITH_SLOT_K, k, k_size);
    TRY(split_point(core, point, point_size, operands + 1));
    expect(core, is_point, is_point ? 2 : 1, core->curve->coordinate_bytes);
    return begin(core, command, operands, 3);
}

static status begin_keygen(context *core, uint8_t *d, size_t d_size) {
    uint32_t command = CURVESMITH_COMMAND_SECRET_MUL;
    if (!has_command(command)) command = CURVESMITH_COMMAND_MUL;
    TRY(check_curve(core, command));
    if (!d || d_size != core->curve->scalar_bytes) return CURVESMITH_BAD_ARGUMENT;
    TRY(draw_scalar(core, d));
    return begin_product(core, command, d, d_size, NULL, 0);
}

static status begin_validate(context *core, const uint8_t *point, size_t point_size) {
    curvesmith_operand operands[2];
    TRY(check_curve(core, CURVESMITH_COMMAND_VALIDATE));
    TRY(split_point(core, point, point_size, operands));
    expect(core, 0, 0, 0);
    return begin(core, CURVESMITH_COMMAND_VALIDATE, operands, 2);
}

static status begin_sign(context *core, curvesmith_scheme scheme, const uint8_t *d, size_t d_size,
                         const uint8_t *nonce, const uint8_t *digest, size_t digest_size) {
    uint32_t command =
        scheme == CURVESMITH_SM2 ? CURVESMITH_COMMAND_SM2_SIGN : CURVESMITH_COMMAND_SIGN;
    uint8_t e[CURVESMITH_MAX_SCALAR_BYTES], drawn[CURVESMITH_MAX_SCALAR_BYTES];
    curvesmith_operand operands[3];
    TRY(check_curve(core, command));
    if (d_size != core->curve->scalar_bytes) return CURVESMITH_BAD_ARGUMENT;
    TRY(cut_digest(core, scheme, digest, digest_size, e, operands));
    operands[1] = operand(CURVESMITH_SLOT_D, d, d_size);
    operands[2] = operand(CURVESMITH_SLOT_K, nonce ? nonce : drawn, d_size);
    expect(core, 0, 2, d_size);
    status result = nonce ? CURVESMITH_OK : draw_scalar(core, drawn);
    if (result == CURVESMITH_OK) result = begin(core, command, operands, 3);
    wipe(drawn, sizeof drawn);
    wipe(e, sizeof e);
    return result;
}

static status begin_verify(context *core, curvesmith_scheme scheme, const uint8_t *point,
                           size_t point_size, const uint8_t *digest, size_t digest_size,
                           const uint8_t *signature, size_t signature_size) {
    uint32_t command =
        scheme == CURVESMITH_SM2 ? CURVESMITH_COMMAND_SM2_VERIFY : CURVESMITH_COMMAND_VERIFY;
    uint8_t e[CURVESMITH_MAX_SCALAR_BYTES];
    curvesmith_operand operands[5];
    TRY(check_curve(core, command));
    size_t width = core->curve->scalar_bytes;
    if (!signature) return CURVESMITH_BAD_ARGUMENT;
    if (signature_size != 2 * width) return CURVESMITH_BAD_SIGNATURE;
    TRY(split_point(core, point, point_size, operands));
    TRY(cut_digest(core, scheme, digest, digest_size, e, operands + 2));
    operands[3] = operand(CURVESMITH_SLOT_R, signature, width);
    operands[4] = operand(CURVESMITH_SLOT_S, signature + width, width);
    expect(core, 0, 0, 0);
    return begin(core, command, operands, 5);
}

static uint32_t ecdh_command(int cofactor) {
    return cofactor ? CURVESMITH_COMMAND_ECDH_COFACTOR : CURVESMITH_COMMAND_ECDH;
}

status curvesmith_load_curve(context *core, const curvesmith_curve *curve) {
    enter(core);
    return leave(core, core->identified ? load(core, curve) : CURVESMITH_WRONG_CORE, NULL, 0);
}

status curvesmith_keygen(context *core, uint8_t *d, size_t d_size, uint8_t *point, size_t size) {
    enter(core);
    status result = complete(core, begin_keygen(core, d, d_size), point, size);
    if (result != CURVESMITH_OK) wipe(d, d_size);
    return leave(core, result, point, size);
}

status curvesmith_start_mul(context *core, const uint8_t *k, size_t k_size, const uint8_t *point,
                            size_t point_size) {
    enter(core);
    status begun = begin_product(core, CURVESMITH_COMMAND_MUL, k, k_size, point, point_size);
    return leave(core, begun, NULL, 0);
}

status curvesmith_mul(context *core, const uint8_t *k, size_t k_size, const uint8_t *point,
                      size_t point_size, uint8_t *product, size_t size) {
    enter(core);
    status begun = begin_product(core, CURVESMITH_COMMAND_MUL, k, k_size, point, point_size);
    return leave(core, complete(core, begun, product, size), product, size);
}

status curvesmith_start_ecdh(context *core, const uint8_t *d, size_t d_size, const uint8_t *peer,
                             size_t peer_size, int cofactor) {
    enter(core);
    status begun = begin_product(core, ecdh_command(cofactor), d, d_size, peer, peer_size);
    return leave(core, begun, NULL, 0);
}

status curvesmith_ecdh(context *core, const uint8_t *d, size_t d_size, const uint8_t *peer,
                       size_t peer_size, int cofactor, uint8_t *secret, size_t size) {
    enter(core);
    status begun = begin_product(core, ecdh_command(cofactor), d, d_size, peer, peer_size);
    return leave(core, complete(core, begun, secret, size), secret, size);
}

status curvesmith_start_validate(context *core, const uint8_t *point, size_t point_size) {
    enter(core);
    return leave(core, begin_validate(core, point, point_size), NULL, 0);
}

status curvesmith_validate(context *core, const uint8_t *point, size_t point_size) {
    enter(core);
    return leave(core, complete(core, begin_validate(core, point, point_size), NULL, 0), NULL, 0);
}

status curvesmith_start_sign(context *core, curvesmith_scheme scheme, const uint8_t *d,
                             size_t d_size, const uint8_t *nonce, const uint8_t *digest,
                             size_t digest_size) {
    enter(core);
    return leave(core, begin_sign(core, scheme, d, d_size, nonce, digest, digest_size), NULL, 0);
}

status curvesmith_sign(context *core, curvesmith_scheme scheme, const uint8_t *d, size_t d_size,
                       const uint8_t *nonce, const uint8_t *digest, size_t digest_size,
                       uint8_t *signature, size_t size) {
    status result = CURVESMITH_RETRY;
    enter(core);
    for (int tries = nonce ? 1 : DRAW_LIMIT; tries && result == CURVESMITH_RETRY; tries--) {
        status begun = begin_sign(core, scheme, d, d_size, nonce, digest, digest_size);
        result = complete(core, begun, signature, size);
    }
    return leave(core, result, signature, size);
}

status curvesmith_start_verify(context *core, curvesmith_scheme scheme, const uint8_t *point,
                               size_t point_size, const uint8_t *digest, size_t digest_size,
                               const uint8_t *signature, size_t size) {
    enter(core);
    status begun =
        begin_verify(core, scheme, point, point_size, digest, digest_size, signature, size);
    return leave(core, begun, NULL, 0);
}

status curvesmith_verify(context *core, curvesmith_scheme scheme, const uint8_t *point,
                         size_t point_size, const uint8_t *digest, size_t digest_size,
                         const uint8_t *signature, size_t size) {
    enter(core);
    status begun =
        begin_verify(core, scheme, point, point_size, digest, digest_size, signature, size);
    return leave(core, complete(core, begun, NULL, 0), NULL, 0);
}

#endif /* CURVESMITH_ELLIPTIC */

#if CURVESMITH_GENUS2

/* ---- Genus 2 ---- */

static void split_divisor(uint32_t slot, const uint8_t *divisor, curvesmith_operand *parts) {
    size_t width = CURVESMITH_COORDINATE_BYTES;
    for (uint32_t i = 0; i < 5; i++)
        parts[i] = operand(slot + i, divisor ? divisor + i * width : NULL, width);
}

status curvesmith_mul_divisor(context *core, const uint8_t *k, const uint8_t *a, uint8_t *product) {
    curvesmith_operand operands[6];
    split_divisor(CURVESMITH_SLOT_A_U2, a, operands);
    operands[5] = operand(CURVESMITH_SLOT_K, k, CURVESMITH_SCALAR_BYTES);
    return curvesmith_execute(core, CURVESMITH_COMMAND_MUL, operands, 6, 5, product,
                              CURVESMITH_DIVISOR_BYTES);
}

status curvesmith_add_divisors(context *core, const uint8_t *a, const uint8_t *b, uint8_t *sum) {
    curvesmith_operand operands[10];
    split_divisor(CURVESMITH_SLOT_A_U2, a, operands);
    split_divisor(CURVESMITH_SLOT_B_U2, b, operands + 5);
    return curvesmith_execute(core, CURVESMITH_COMMAND_ADD, operands, 10, 5, sum,
                              CURVESMITH_DIVISOR_BYTES);
}

status curvesmith_double_divisor(context *core, const uint8_t *a, uint8_t *twice) {
    curvesmith_operand operands[5];
    split_divisor(CURVESMITH_SLOT_A_U2, a, operands);
    return curvesmith_execute(core, CURVESMITH_COMMAND_DOUBLE, operands, 5, 5, twice,
                              CURVESMITH_DIVISOR_BYTES);
}

status curvesmith_precompute(context *core, const uint8_t *a) {
    curvesmith_operand operands[5];
    split_divisor(CURVESMITH_SLOT_A_U2, a, operands);
    return curvesmith_execute(core, CURVESMITH_COMMAND_PRECOMPUTE, operands, 5, 0, NULL, 0);
}

#endif /* CURVESMITH_GENUS2 */
