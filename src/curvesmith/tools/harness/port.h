// The C interface to a simulated core. The file that includes this one defines `Model`.

#include <cstdint>

namespace {

enum Outcome { ACCEPTED = 0, REFUSED = 1, TIMED_OUT = 2 };

// Longer than any engine makes a host wait.
constexpr uint64_t WAIT_STATE_LIMIT = 100000;

Outcome transfer(Model &model, bool write, uint32_t address, uint32_t *data) {
    model.drive(true, write, address, write ? *data : 0);
    for (uint64_t waited = 0; waited < WAIT_STATE_LIMIT; waited++) {
        Response response = model.cycle();
        if (response.ready) {
            *data = response.data;
            return response.error ? REFUSED : ACCEPTED;
        }
    }
    return TIMED_OUT;
}

}  // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Model *sim_open(uint32_t seed, const char *vcd_path) { return new Model(seed, vcd_path); }

EXPORT void sim_close(Model *model) { delete model; }

EXPORT uint64_t sim_time(Model *model) { return model->time; }

EXPORT int sim_irq(Model *model) { return model->irq(); }

EXPORT void sim_tick(Model *model, uint64_t cycles) {
    model->drive(false, false, 0, 0);
    model->run(cycles);
}

EXPORT void sim_reset(Model *model, uint64_t cycles) {
    model->set_reset(true);
    sim_tick(model, cycles);
    model->set_reset(false);
}

// Transfers `count` words at rising addresses, back to back, and stops at the first that fails.
EXPORT int sim_transfer(Model *model, int write, uint32_t address, uint32_t *data, uint32_t count) {
    Outcome outcome = ACCEPTED;
    for (uint32_t i = 0; i < count && outcome == ACCEPTED; i++)
        outcome = transfer(*model, write, address + 4 * i, data + i);
    return outcome;
}

// Reads `address` until its bits under `mask` differ from `value`, for about `limit` cycles.
EXPORT int sim_poll(Model *model, uint32_t address, uint32_t mask, uint32_t value, uint64_t limit,
                    uint32_t *data) {
    for (uint64_t start = model->time; model->time - start < limit;) {
        Outcome outcome = transfer(*model, false, address, data);
        if (outcome != ACCEPTED || (*data & mask) != value) return outcome;
        // A read costs more than an idle cycle, so reads thin out as the wait grows.
        uint64_t waited = model->time - start;
        sim_tick(model, waited < 64 ? 0 : waited < 1024 ? 15 : 63);
    }
    return TIMED_OUT;
}
