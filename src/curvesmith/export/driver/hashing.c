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
