/* The driver's hooks for a core that Linux offers through UIO, as the .dtsi file here declares it.
 *
 * After curvesmith_enable_interrupt, a call sleeps until the core's interrupt; otherwise it polls.
 * A core that stays busy gives TIMEOUT when the driver's polls run out, or BUS_ERROR after
 * `busy_limit_ms`, whichever comes first. A device that was removed gives BUS_ERROR.
 *
 * Linux may answer a bus error with SIGBUS or worse. So each access that the core could refuse
 * follows a look at STATUS, and only a reset between those two can cause one.
 */

#ifndef CURVESMITH_UIO_H
#define CURVESMITH_UIO_H

#include "curvesmith_driver.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    /* How long a command may take. Open allows for a clock of 1 MHz, and you may change it. */
    uint32_t busy_limit_ms;

    /* Private. */
    int fd, is_lost, is_enabled, is_running;
    volatile uint32_t *words;
    int64_t busy_since;
} curvesmith_uio;

/* Opens, locks and maps a device such as /dev/uio0. If another program has it, this waits up to
 * `wait_ms`. Returns 0, or a value of errno, which for that is EBUSY. */
CURVESMITH_CHECKED int curvesmith_uio_open(curvesmith_uio *device, const char *path,
                                           unsigned wait_ms);
void curvesmith_uio_close(curvesmith_uio *device);

/* Sets `read`, `write`, `idle` and `user` of a context. Then call curvesmith_init. */
void curvesmith_uio_attach(curvesmith_uio *device, curvesmith_context *core);

#ifdef __cplusplus
}
#endif

#endif
