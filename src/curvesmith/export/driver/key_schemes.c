/* ---- XDH, Ed25519, BIP 340 and recoverable ECDSA by a key slot ---- */

#if CURVESMITH_EDWARDS
static status begin_key_xdh(context *core, unsigned slot, const uint8_t *u, size_t u_size) {
    curvesmith_operand operands[4];
    TRY(check_own_curve(core, CURVESMITH_COMMAND_KEY_XDH));
    if (u_size != core->curve->coordinate_bytes) return CURVESMITH_BAD_POINT;
    operands[0] = operand(LITTLE(INPUT0), u, u_size);
    expect(core, 0, 1, u_size);
    core->first_result = LITTLE(RESULT0);
    return begin_on_slot(core, CURVESMITH_COMMAND_KEY_XDH, slot, 0, 0, operands, 1);
}

status curvesmith_key_xdh(context *core, unsigned slot, const uint8_t *u, size_t u_size,
                          uint8_t *secret, size_t size) {
    enter(core);
    status begun = begin_key_xdh(core, slot, u, u_size);
    return leave(core, complete(core, begun, secret, size), secret, size);
}
#endif

/* Starts a signature of a message, after any context. `operands` has room for three more. */
static status begin_whole(context *core, uint32_t command, unsigned slot, unsigned options,
                          curvesmith_operand *operands, size_t count, curvesmith_bytes domain,
                          curvesmith_bytes message) {
    if ((message.size && !message.bytes) || (domain.size && !domain.bytes) || domain.size > 255)
        return CURVESMITH_BAD_ARGUMENT;
    if (message.size > CURVESMITH_MESSAGE_BYTES && !(options & CURVESMITH_OPTION_PREHASH))
        return CURVESMITH_UNSUPPORTED;
    if (domain.size) options |= CURVESMITH_OPTION_CONTEXT | (unsigned)domain.size << 8;
    TRY(begin_on_slot(core, command, slot, 0, options, operands, count));
    status result = options ? put_message(core, domain.bytes, domain.size) : CURVESMITH_OK;
    if (result == CURVESMITH_OK) result = put_message(core, message.bytes, message.size);
    if (result != CURVESMITH_OK) clear(core);
    return result;
}

#if CURVESMITH_EDWARDS
status curvesmith_key_eddsa_sign(context *core, const curvesmith_eddsa_variant *variant,
                                 unsigned slot, const uint8_t *message, size_t message_size,
                                 uint8_t *signature, size_t size) {
    curvesmith_operand operands[3];
    curvesmith_bytes domain = piece(NULL, 0);
    if (variant) domain = piece(variant->context, variant->context_size);
    enter(core);
    status begun = check_own_curve(core, CURVESMITH_COMMAND_EDDSA_SIGN_WHOLE);
    if (begun == CURVESMITH_OK) {
        expect(core, 0, 2, core->curve->scalar_bytes);
        core->first_result = LITTLE(RESULT0);
        begun = begin_whole(core, CURVESMITH_COMMAND_EDDSA_SIGN_WHOLE, slot,
                            variant && variant->prehash ? CURVESMITH_OPTION_PREHASH : 0, operands,
                            0, domain, piece(message, message_size));
    }
    return leave(core, complete(core, begun, signature, size), signature, size);
}
#endif

#if CURVESMITH_WALLETS
status curvesmith_key_schnorr_sign(context *core, unsigned slot, const uint8_t *aux,
                                   const uint8_t *message, size_t message_size, uint8_t *signature,
                                   size_t size) {
    uint8_t drawn[BIP340_BYTES];
    curvesmith_operand operands[4];
    enter(core);
    status begun = check_own_curve(core, CURVESMITH_COMMAND_SCHNORR_SIGN_WHOLE);
    if (begun == CURVESMITH_OK && !aux) begun = draw(core, drawn, sizeof drawn);
    if (begun == CURVESMITH_OK) {
        operands[0] = operand(CURVESMITH_SLOT_INPUT1, aux ? aux : drawn, sizeof drawn);
        expect(core, 0, 2, BIP340_BYTES);
        begun = begin_whole(core, CURVESMITH_COMMAND_SCHNORR_SIGN_WHOLE, slot, 0, operands, 1,
                            piece(NULL, 0), piece(message, message_size));
    }
    return leave(core, complete(core, begun, signature, size), signature, size);
}

status curvesmith_key_sign_recoverable(context *core, unsigned slot, int hedged,
                                       const uint8_t *digest, size_t digest_size,
                                       uint8_t *signature, size_t size, uint8_t *id) {
    uint8_t output[3 * CURVESMITH_MAX_SCALAR_BYTES] = {0};
    enter(core);
    status result = check_own_curve(core, CURVESMITH_COMMAND_SIGN_RECOVERABLE);
    if (result == CURVESMITH_OK && !(signature && id && size == 2u * core->curve->scalar_bytes))
        result = CURVESMITH_BAD_ARGUMENT;
    if (result == CURVESMITH_OK)
        result = begin_key_sign(core, CURVESMITH_ECDSA, slot, hedged, digest, digest_size);
    if (result == CURVESMITH_OK) expect(core, 0, 3, size / 2);
    result = complete(core, result, output, size / 2 * 3);
    return leave_with_id(core, result, output, signature, size, id);
}
#endif
