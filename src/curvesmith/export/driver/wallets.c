/* ---- BIP 340, and the recovery of ECDSA keys ---- */

#define BIP340_BYTES 32u
#define TAG(name) piece((const uint8_t *)"BIP0340/" name, sizeof "BIP0340/" name - 1)

static status check_bip340(const context *core, uint32_t command) {
    TRY(check_curve(core, command));
    return core->curve->is_secp256k1 ? CURVESMITH_OK : CURVESMITH_UNSUPPORTED;
}

/* Of 32 bytes, then 32 more unless `second` is NULL, and then the message. */
static status tagged_hash(context *core, curvesmith_bytes tag, const uint8_t *first,
                          const uint8_t *second, curvesmith_bytes message, uint8_t *digest) {
    uint8_t prefix[BIP340_BYTES];
    curvesmith_bytes parts[5];
    TRY(hash_parts(core, CURVESMITH_SHA256, &tag, 1, prefix, sizeof prefix));
    parts[0] = parts[1] = piece(prefix, sizeof prefix);
    parts[2] = piece(first, BIP340_BYTES);
    parts[3] = piece(second, second ? BIP340_BYTES : 0);
    parts[4] = message;
    return hash_parts(core, CURVESMITH_SHA256, parts, 5, digest, BIP340_BYTES);
}

/* Laid out so that each command finds its input, and leaves its output, in neighbours. */
typedef struct {
    uint8_t pair[2 * BIP340_BYTES];       /* The public key, and the even key. */
    uint8_t commitment[4 * BIP340_BYTES]; /* r, the even nonce, the even key and the challenge. */
    uint8_t masked[BIP340_BYTES], nonce[BIP340_BYTES];
} signer;

static status schnorr_pair(context *core, const uint8_t *d, size_t d_size, uint8_t *pair) {
    TRY(check_bip340(core, CURVESMITH_COMMAND_SCHNORR_PUBLIC));
    return link_command(core, CURVESMITH_COMMAND_SCHNORR_PUBLIC, d, d_size, pair,
                        2 * BIP340_BYTES, 0);
}

static status schnorr_sign(context *core, signer *s, const uint8_t *aux, curvesmith_bytes message,
                           uint8_t *signature) {
    const size_t width = BIP340_BYTES;
    uint8_t *r = s->commitment, *key = s->pair + width;
    if (!aux) TRY(draw(core, s->nonce, width));
    TRY(tagged_hash(core, TAG("aux"), aux ? aux : s->nonce, NULL, piece(NULL, 0), s->masked));
    for (size_t i = 0; i < width; i++) s->masked[i] ^= key[i];
    TRY(tagged_hash(core, TAG("nonce"), s->masked, s->pair, message, s->nonce));
    TRY(link_command(core, CURVESMITH_COMMAND_SCHNORR_COMMIT, s->nonce, width, r, 2 * width,
                     core->cycles));
    copy_bytes(r + 2 * width, key, width);
    TRY(tagged_hash(core, TAG("challenge"), r, s->pair, message, r + 3 * width));
    copy_bytes(signature, r, width);
    return link_command(core, CURVESMITH_COMMAND_SCHNORR_SIGN, r + width, 3 * width,
                        signature + width, width, core->cycles);
}

static status schnorr_verify(context *core, const uint8_t *key, size_t key_size,
                             curvesmith_bytes message, const uint8_t *signature, size_t size) {
    uint8_t input[4 * BIP340_BYTES], *r = input + 2 * BIP340_BYTES;
    TRY(check_bip340(core, CURVESMITH_COMMAND_SCHNORR_VERIFY));
    if (!key || !signature) return CURVESMITH_BAD_ARGUMENT;
    if (key_size != BIP340_BYTES) return CURVESMITH_BAD_POINT;
    if (size != 2 * BIP340_BYTES) return CURVESMITH_BAD_SIGNATURE;
    copy_bytes(input, key, key_size);
    copy_bytes(r, signature, size);
    TRY(tagged_hash(core, TAG("challenge"), r, input, message, input + BIP340_BYTES));
    return link_command(core, CURVESMITH_COMMAND_SCHNORR_VERIFY, input, sizeof input, NULL, 0, 0);
}

static status begin_recover(context *core, const uint8_t *digest, size_t digest_size,
                            const uint8_t *signature, size_t size, const uint8_t *id) {
    uint8_t e[CURVESMITH_MAX_SCALAR_BYTES];
    curvesmith_operand operands[4];
    TRY(check_curve(core, CURVESMITH_COMMAND_RECOVER));
    size_t width = core->curve->scalar_bytes;
    if (!signature) return CURVESMITH_BAD_ARGUMENT;
    if (size != 2 * width) return CURVESMITH_BAD_SIGNATURE;
    TRY(cut_digest(core, CURVESMITH_ECDSA, digest, digest_size, e, operands));
    operands[1] = operand(CURVESMITH_SLOT_R, signature, width);
    operands[2] = operand(CURVESMITH_SLOT_S, signature + width, width);
    operands[3] = operand(CURVESMITH_SLOT_X, id, 1);
    expect(core, 1, 2, core->curve->coordinate_bytes);
    return begin(core, CURVESMITH_COMMAND_RECOVER, operands, 4);
}

status curvesmith_schnorr_public(context *core, const uint8_t *d, size_t d_size, uint8_t *key,
                                 size_t size) {
    uint8_t pair[2 * BIP340_BYTES];
    status result = CURVESMITH_BAD_ARGUMENT;
    enter(core);
    if (key && size == BIP340_BYTES) result = schnorr_pair(core, d, d_size, pair);
    if (result == CURVESMITH_OK) copy_bytes(key, pair, size);
    wipe(pair, sizeof pair);
    return leave(core, result, key, size);
}

status curvesmith_schnorr_sign(context *core, const uint8_t *d, size_t d_size, const uint8_t *aux,
                               const uint8_t *message, size_t message_size, uint8_t *signature,
                               size_t size) {
    signer secrets;
    status result = CURVESMITH_BAD_ARGUMENT;
    enter(core);
    if (signature && size == 2 * BIP340_BYTES) result = schnorr_pair(core, d, d_size, secrets.pair);
    if (result == CURVESMITH_OK)
        result = schnorr_sign(core, &secrets, aux, piece(message, message_size), signature);
    wipe(&secrets, sizeof secrets);
    return leave(core, result, signature, size);
}

status curvesmith_schnorr_verify(context *core, const uint8_t *key, size_t key_size,
                                 const uint8_t *message, size_t message_size,
                                 const uint8_t *signature, size_t size) {
    curvesmith_bytes whole = piece(message, message_size);
    enter(core);
    return leave(core, schnorr_verify(core, key, key_size, whole, signature, size), NULL, 0);
}

/* Parts `output`, which has r, s and the recovery id at one width each. */
static status leave_with_id(context *core, status result, const uint8_t *output, uint8_t *signature,
                            size_t size, uint8_t *id) {
    if (result == CURVESMITH_OK) copy_bytes(signature, output, size);
    if (id) *id = result == CURVESMITH_OK ? output[size / 2 * 3 - 1] : 0;
    return leave(core, result, signature, size);
}

status curvesmith_sign_recoverable(context *core, const uint8_t *d, size_t d_size,
                                   const uint8_t *nonce, const uint8_t *digest, size_t digest_size,
                                   uint8_t *signature, size_t size, uint8_t *id) {
    uint8_t output[3 * CURVESMITH_MAX_SCALAR_BYTES];
    int has_room = signature && id && size == 2 * d_size;
    status result = has_room ? CURVESMITH_RETRY : CURVESMITH_BAD_ARGUMENT;
    enter(core);
    for (int tries = nonce ? 1 : DRAW_LIMIT; tries && result == CURVESMITH_RETRY; tries--) {
        result = begin_signing(core, CURVESMITH_COMMAND_SIGN_RECOVERABLE, CURVESMITH_ECDSA, d,
                               d_size, nonce, digest, digest_size);
        result = complete(core, result, output, 3 * d_size);
    }
    return leave_with_id(core, result, output, signature, size, id);
}

status curvesmith_recover(context *core, const uint8_t *digest, size_t digest_size,
                          const uint8_t *signature, size_t signature_size, uint8_t id,
                          uint8_t *point, size_t size) {
    enter(core);
    status begun = begin_recover(core, digest, digest_size, signature, signature_size, &id);
    return leave(core, complete(core, begun, point, size), point, size);
}
