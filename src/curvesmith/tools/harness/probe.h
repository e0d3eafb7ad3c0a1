// A model whose registers and memories can be watched, saved and upset. `Plain` is the model of
// verilator.cc or cxxrtl.cc.

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <vector>
#ifdef VERILATOR_VERSION
#include "verilated_syms.h"
#endif

// Where a simulator keeps one register or memory. CXXRTL keeps a register twice.
struct Storage {
    uint8_t *now = nullptr, *next = nullptr;
    size_t size = 0;
};

// Reads the status in every cycle, and answers each request for randomness at once.
struct Host {
    uint64_t random = 0;
    uint32_t status = 0, word = 0;
    uint64_t feeding = 0;  // So wide that no padding enters a saved state.

    void draw() {  // SplitMix64
        uint64_t z = random += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        word = (z ^ z >> 27) * 0x94d049bb133111eb >> 32;
    }
};

class Model : public Plain {
  public:
    using Plain::Plain;

    std::vector<Storage> signals;
    size_t state_size = 0;
    Host host;
    uint32_t status_address, stream_address, busy, hungry;

    bool is_busy() const { return host.status & busy; }

    void step() {
        drive(true, host.feeding, host.feeding ? stream_address : status_address, host.word);
        Response response = cycle();
        if (!response.ready) return;
        if (!host.feeding) host.status = response.data;
        host.feeding = !host.feeding && host.status & hungry;
        if (host.feeding) host.draw();
    }

    void save(uint8_t *to) const {
        for (const Storage &signal : signals) to = std::copy_n(signal.now, signal.size, to);
    }

#ifdef VERILATOR_VERSION
    Storage locate(const std::string &top_module, const std::string &path) {
        std::string full = "TOP.Harness." + top_module + "." + path;
        size_t dot = full.rfind('.');
        const VerilatedScope *scope = context.scopeFind(full.substr(0, dot).c_str());
        if (!scope) return {};
        std::string name = full.substr(dot + 1);
        VerilatedVar *found = scope->varFind(name.c_str());
        if (!found) found = scope->varFind(("__SYM__" + name).c_str());  // A keyword of C++
        if (!found) return {};
        return {static_cast<uint8_t *>(found->datap()), nullptr, found->totalSize()};
    }

    // Declaring the state writable would do the same, but in every cycle, at a third of the speed.
    void settle() { Vtop___024root___eval_settle(top->rootp); }
#else
    cxxrtl::debug_items found_items;

    Storage locate(const std::string &, std::string path) {
        if (found_items.table.empty()) top.debug_info(&found_items, nullptr, "");
        std::replace(path.begin(), path.end(), '.', ' ');
        if (found_items.count(path) != 1) return {};
        const cxxrtl::debug_item &named = found_items[path];  // Perhaps an alias of a port.
        for (const auto &entry : found_items.table)
            for (const cxxrtl::debug_item &item : entry.second)
                if (item.curr == named.curr && (item.type == CXXRTL_MEMORY || item.next))
                    return {reinterpret_cast<uint8_t *>(item.curr),
                            reinterpret_cast<uint8_t *>(item.next),
                            (item.width + 31) / 32 * 4 * item.depth};
        return {};
    }

    void settle() {}
#endif
};

#include "port.h"

namespace {

// So many aligned words of the simulator's memory, and those of their bits that are being watched.
template <size_t WORDS> struct Watched {
    const uint8_t *at;
    uint64_t mask[WORDS], before[WORDS];
};

// Neighbouring signals share blocks, so that there are far fewer blocks than signals.
template <size_t WORDS>
std::vector<Watched<WORDS>> blocks_of(const Storage *first, const Storage *end) {
    std::map<const uint8_t *, Watched<WORDS>> found;
    for (const Storage *signal = first; signal != end; signal++)
        for (const uint8_t *at = signal->now; at != signal->now + signal->size; at++) {
            size_t offset = reinterpret_cast<uintptr_t>(at) % (8 * WORDS);
            reinterpret_cast<uint8_t *>(found[at - offset].mask)[offset] = 0xff;
        }
    std::vector<Watched<WORDS>> blocks;
    for (auto [at, block] : found) {
        block.at = at;
        memcpy(block.before, at, sizeof block.before);
        blocks.push_back(block);
    }
    return blocks;
}

// Returns how many bits changed since the last call. Most blocks are RAM, and have not changed.
template <size_t WORDS>
#ifdef __x86_64__
__attribute__((target("popcnt")))
#endif
uint64_t toggles(std::vector<Watched<WORDS>> &blocks) {
    uint64_t count = 0;
    for (Watched<WORDS> &block : blocks) {
        if (WORDS > 1 && !memcmp(block.at, block.before, sizeof block.before)) continue;
        for (size_t i = 0; i < WORDS; i++) {
            uint64_t now;
            memcpy(&now, block.at + 8 * i, sizeof now);
            count += __builtin_popcountll((now ^ block.before[i]) & block.mask[i]);
            block.before[i] = now;
        }
    }
    return count;
}

}  // namespace

EXPORT void probe_map(Model *model, uint32_t status, uint32_t stream, uint32_t busy,
                      uint32_t hungry) {
    model->status_address = status;
    model->stream_address = stream;
    model->busy = busy;
    model->hungry = hungry;
}

// Adds a signal, and returns its size in bytes: 0 if the simulator dropped it as unused.
EXPORT int probe_watch(Model *model, const char *top_module, const char *path) {
    Storage signal = model->locate(top_module, path);
    if (signal.size) model->signals.push_back(signal);
    model->state_size += signal.size;
    return signal.size;
}

// Call this just after a command is written.
EXPORT void probe_begin(Model *model, uint64_t seed) { model->host = {seed, model->busy}; }

EXPORT int probe_status(Model *model) { return model->host.status; }

// Runs until the core is idle, for at most `cycles`, and returns how many that took. If there is a
// `log`, it gets the value of one signal in each cycle.
EXPORT int probe_run(Model *model, uint32_t cycles, uint32_t signal, uint32_t *log) {
    const Storage &logged = model->signals[signal];
    uint32_t done = 0;
    for (; done < cycles && model->is_busy(); done++) {
        if (log) memcpy(log + done, logged.now, std::min<size_t>(logged.size, 4));
        model->step();
    }
    return done;
}

// Like probe_run. Adds each cycle's toggles and their square to sums[cycle][signal][0 and 1], with
// the total of all signals as one more. Unless `each`, there is only the total.
EXPORT void probe_record(Model *model, uint32_t cycles, uint64_t *sums, int each) {
    const Storage *first = model->signals.data(), *end = first + model->signals.size();
    std::vector<Watched<8>> all = blocks_of<8>(first, each ? first : end);
    std::vector<std::vector<Watched<1>>> signals;
    for (; each && first != end; first++) signals.push_back(blocks_of<1>(first, first + 1));
    auto add = [&sums](uint64_t count) {
        if (count) sums[0] += count, sums[1] += count * count;
        sums += 2;
        return count;
    };
    while (cycles-- && model->is_busy()) {
        model->step();
        uint64_t total = toggles(all);
        for (std::vector<Watched<1>> &signal : signals) total += add(toggles(signal));
        add(total);
    }
}

// Copies out the state of the host and the core, if there is room. Returns its size.
EXPORT int probe_save(Model *model, uint8_t *to) {
    if (to) {
        memcpy(to, &model->host, sizeof(Host));
        model->save(to + sizeof(Host));
    }
    return sizeof(Host) + model->state_size;
}

EXPORT void probe_restore(Model *model, const uint8_t *from) {
    memcpy(&model->host, from, sizeof(Host));
    from += sizeof(Host);
    for (const Storage &signal : model->signals) {
        memcpy(signal.now, from, signal.size);
        if (signal.next) memcpy(signal.next, from, signal.size);
        from += signal.size;
    }
    model->settle();
}

EXPORT void probe_flip(Model *model, uint32_t index, uint32_t bit) {
    const Storage &signal = model->signals[index];
    signal.now[bit / 8] ^= 1 << bit % 8;
    if (signal.next) signal.next[bit / 8] = signal.now[bit / 8];
    model->settle();
}
