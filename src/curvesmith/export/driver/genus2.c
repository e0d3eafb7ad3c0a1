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
