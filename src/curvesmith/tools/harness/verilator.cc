// A core compiled by Verilator. Registers and RAMs start in a random state.

#include <memory>

#include "Vtop.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

struct Response {
    bool ready, error;
    uint32_t data;
};

class Model {
  public:
    uint64_t time = 0;

    Model(uint32_t seed, const char *vcd_path) {
        Verilated::threadContextp(&context);
        context.threads(1);
        context.randReset(2);
        context.randSeed(1 + seed % 0x7ffffffe);  // Zero would ask for the time of day.
        context.traceEverOn(vcd_path != nullptr);
        top.reset(new Vtop(&context));
        top->clk = 0;
#if VM_TRACE
        top->trace(&vcd, 99);
        vcd.open(vcd_path);
#endif
    }

    ~Model() {
        Verilated::threadContextp(&context);
#if VM_TRACE
        vcd.close();
#endif
    }

    void set_reset(bool level) { top->rst = level; }

    bool irq() { return top->irq; }

    void drive(bool valid, bool write, uint32_t address, uint32_t data) {
        top->valid = valid;
        top->write = write;
        top->addr = address;
        top->wdata = data;
    }

    Response cycle() {
        set_clock(0);
        Response response = {top->ready != 0, top->error != 0, top->rdata};
        set_clock(1);
        time++;
        return response;
    }

    void run(uint64_t cycles) {
        while (cycles--) cycle();
    }

  protected:
    VerilatedContext context;
    std::unique_ptr<Vtop> top;
#if VM_TRACE
    VerilatedVcdC vcd;
#endif

    void set_clock(int level) {
        top->clk = level;
        top->eval();
#if VM_TRACE
        vcd.dump(10 * time + 5 * level);
#endif
    }
};

double sc_time_stamp() { return 0; }

#include "port.h"
