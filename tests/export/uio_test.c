/* The UIO transport. A simulated core stands for the mapping, and a socket for the device. */

#define _DEFAULT_SOURCE
#include <sys/socket.h>
#include <time.h>

#include "board.h"

static int kernel, refusals, reset_after, unmaskings, is_masked = 1;
static uint32_t forced;

/* Time passes only as the test says, so that the machine's speed decides nothing. */
static time_t seconds = 1000, seconds_per_look;
#define clock_gettime(clock, now) (*(now) = (struct timespec){seconds += seconds_per_look, 0})

/* The core runs while the caller waits, which it does by `poll`. */
static int wait_for_interrupt(void) {
    uint32_t word;
    if (recv(kernel, &word, 4, MSG_DONTWAIT) == 4 && word == 1) unmaskings++, is_masked = 0;
    for (int step = 0; step < 100000 && !the.irq(the.model); step++) the.tick(the.model, 100);
    if (the.irq(the.model) && !is_masked) is_masked = send(kernel, &word, 4, 0) == 4;
    return 1;
}

static uint32_t reach(int write, uint32_t offset, uint32_t word) {
    refusals += the.transfer(the.model, write, offset, &word, 1);
    if (write && --reset_after == 0) the.reset(the.model, 1), the.tick(the.model, 5000);
    return forced && offset == CURVESMITH_REG_STATUS ? forced : word;
}

#include <poll.h>
#define poll(events, count, time) ((count) && wait_for_interrupt(), poll(events, count, time))
#define CURVESMITH_UIO_LOAD(words, offset) reach(0, offset, 0)
#define CURVESMITH_UIO_STORE(words, offset, word) reach(1, offset, word)
#pragma GCC diagnostic ignored "-Wunused-value"
#pragma GCC diagnostic ignored "-Wshadow"
#include "curvesmith_uio.c"

static uint8_t k[CURVESMITH_SCALAR_BYTES], point[CURVESMITH_POINT_BYTES], right[sizeof point];

static curvesmith_status multiply(void) {
    return curvesmith_mul(core, k, sizeof k, NULL, 0, point, sizeof point);
}

int main(int count, char **paths) {
    curvesmith_uio device;
    int ends[2];
    CHECK(count > 1);
    CHECK(curvesmith_uio_open(&device, "missing", 0) == ENOENT);
    CHECK(curvesmith_uio_open(&device, paths[0], 0) != 0);

    power_up(&the, paths[1]);
    memset(k + 1, 0x5a, sizeof k - 1);
    EXPECT(OK, curvesmith_init(core));
    EXPECT(OK, multiply());
    memcpy(right, point, sizeof point);

    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    kernel = ends[1];
    device = (curvesmith_uio){.busy_limit_ms = 60000, .fd = ends[0]};
    core->lock = core->unlock = NULL; /* They want the board as their `user`. */
    curvesmith_uio_attach(&device, core);
    EXPECT(OK, curvesmith_init(core));
    EXPECT(OK, multiply());
    CHECK(!memcmp(point, right, sizeof point) && unmaskings == 0);
    EXPECT(OK, curvesmith_enable_interrupt(core, 1));
    EXPECT(OK, multiply());
    CHECK(!memcmp(point, right, sizeof point) && unmaskings == 1);

    /* A reset after any word of the operands, or after the command, is an error. */
    for (int words = 1; words < 20; words++) {
        EXPECT(OK, curvesmith_enable_interrupt(core, 0));
        reset_after = words;
        CHECK(multiply() != CURVESMITH_OK);
        EXPECT(OK, curvesmith_init(core));
    }
    CHECK(refusals == 0);

    /* The wipe of an abort does not inherit the wait for an earlier command. */
    device.busy_since = now_ms() - 2 * device.busy_limit_ms;
    EXPECT(OK, curvesmith_init(core));

    /* A core that stays busy runs out of polls on a fast bus, and out of time on a slow one. */
    forced = CURVESMITH_STATUS_BUSY_MASK;
    EXPECT(TIMEOUT, multiply());
    seconds_per_look = 1;
    EXPECT(BUS_ERROR, multiply());
    forced = 0xffffffffu, seconds_per_look = 0;
    EXPECT(BUS_ERROR, multiply());
    forced = 0;
    EXPECT(OK, curvesmith_init(core));

    /* The device is removed. */
    EXPECT(OK, curvesmith_enable_interrupt(core, 1));
    CHECK(!shutdown(kernel, SHUT_WR));
    kernel = -1;
    EXPECT(BUS_ERROR, multiply());
    curvesmith_uio_close(&device);
    puts("PASS");
}
