/* Secure boot: run the image only if its ECDSA signature verifies under the built-in key. */

#include "board.h"
#include "curvesmith_driver.h"
#include "sha256.h"

static const uint8_t public_key[CURVESMITH_POINT_BYTES] = {
#include "public_key.inc"
};

struct image {
    uint32_t size;
    uint8_t signature[CURVESMITH_SIGNATURE_BYTES];
    uint8_t code[];
};

static int read_word(void *base, uint32_t offset, uint32_t *word) {
    *word = ((volatile uint32_t *)base)[offset / 4];
    return CORE_FAILED != 0;
}

static int write_word(void *base, uint32_t offset, uint32_t word) {
    ((volatile uint32_t *)base)[offset / 4] = word;
    return CORE_FAILED != 0;
}

static curvesmith_context core = {
    .read = read_word, .write = write_word, .user = (void *)CORE_ADDRESS};

static curvesmith_status check(const struct image *image) {
    uint8_t digest[SHA256_BYTES];
    if (image->size > IMAGE_LIMIT - sizeof *image) return CURVESMITH_BAD_SIGNATURE;
    sha256(image->code, image->size, digest);
    curvesmith_status status = curvesmith_init(&core);
    if (status != CURVESMITH_OK) return status;
    return curvesmith_verify(&core, CURVESMITH_ECDSA, public_key, sizeof public_key, digest,
                             sizeof digest, image->signature, sizeof image->signature);
}

void boot(void) {
    const struct image *image = (const struct image *)IMAGE_ADDRESS;
    curvesmith_status status = check(image);
    if (status == CURVESMITH_OK) {
        print("boot: signature accepted\n");
        ((void (*)(void))(uintptr_t)image->code)();
    } else {
        print(status == CURVESMITH_BAD_SIGNATURE ? "boot: image rejected\n" : "boot: core failed\n");
    }
}

__attribute__((naked, section(".text.entry"))) void _start(void) {
    __asm__("li sp, %0; call boot; ebreak" : : "i"(IMAGE_ADDRESS));
}
