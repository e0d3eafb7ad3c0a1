static const uint64_t IDLE_CYCLES = 64;

// Firmware must not reach the manager, so it gets an offset that is as unmapped.
static uint32_t for_firmware(uint32_t offset) {
    return offset >= KEY_DATA && offset <= PIN_STATE ? PIN_STATE + 4 : offset;
}

void curvesmith_model_attach(curvesmith_model *model, curvesmith_context *core) {
    core->read = curvesmith_model_read;
    core->write = curvesmith_model_write;
    core->idle = curvesmith_model_idle;
    core->user = model;
}

int curvesmith_model_read(void *model, uint32_t offset, uint32_t *word) {
    if (offset >= CURVESMITH_ADDRESS_SPAN) return 1;
    return transfer(static_cast<curvesmith_model *>(model), false, for_firmware(offset), word);
}

int curvesmith_model_write(void *user, uint32_t offset, uint32_t word) {
    curvesmith_model *model = static_cast<curvesmith_model *>(user);
    uint32_t command = word & CURVESMITH_COMMAND_OPERATION_MASK;
    if (offset >= CURVESMITH_ADDRESS_SPAN) return 1;
    if (transfer(model, true, for_firmware(offset), &word)) return 1;
    if (offset == CURVESMITH_REG_COMMAND) model->commands[command]++;
    return 0;
}

void curvesmith_model_idle(void *model) {
    curvesmith_model_run(static_cast<curvesmith_model *>(model), IDLE_CYCLES);
}

int curvesmith_model_irq(const curvesmith_model *model) { return model->top->irq; }

#if CURVESMITH_KEY_SLOTS || CURVESMITH_HAS_ALARM
static uint32_t manage(curvesmith_model *model, bool write, uint32_t offset, uint32_t word) {
    transfer(model, write, offset, &word);
    return word;
}
#endif

#if CURVESMITH_HAS_ALARM
int curvesmith_model_alarm(curvesmith_model *model) {
    return (manage(model, false, PIN_STATE, 0) & ALARM) != 0;
}
#endif

#if CURVESMITH_KEY_SLOTS
void curvesmith_model_zeroize(curvesmith_model *model) {
    manage(model, true, ZEROIZE, 1);
    curvesmith_model_run(model, 1);
}
#endif

#if CURVESMITH_KEY_PORT_WORDS
static bool is_port_free(curvesmith_model *model) {
    for (uint64_t end = model->cycles + CURVESMITH_CYCLE_LIMIT; model->cycles < end;)
        if (!(manage(model, false, PIN_STATE, 0) & OFFERING)) return true;
    return false;
}

curvesmith_status curvesmith_model_key_port(curvesmith_model *model, unsigned slot, unsigned use,
                                            int lock, const uint8_t *key, size_t key_size) {
    uint32_t words[CURVESMITH_KEY_PORT_WORDS] = {0};
    if (slot >= CURVESMITH_KEY_SLOTS || (use && !CURVESMITH_HAS_USE(use)))
        return CURVESMITH_BAD_ARGUMENT;
    if (key_size != (use ? CURVESMITH_KEY_BYTES(use) : 0) || (key_size && !key))
        return CURVESMITH_BAD_ARGUMENT;
    for (size_t i = 0; i < key_size; i++)
        words[i / 4] |= uint32_t(key[CURVESMITH_IS_STRING(use) ? i : key_size - 1 - i]) << i % 4 * 8;
    if (!is_port_free(model)) return CURVESMITH_TIMEOUT;
    for (size_t i = CURVESMITH_KEY_PORT_WORDS; i--;) manage(model, true, KEY_DATA, words[i]);
    manage(model, true, KEY_OFFER, slot | use << 8 | (lock != 0) << 16);
    return is_port_free(model) ? CURVESMITH_OK : CURVESMITH_TIMEOUT;
}
#endif
