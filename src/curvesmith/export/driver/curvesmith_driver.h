/* The driver of one core: C99, with no heap, no operating system and no library call.
 *
 * Numbers are big-endian and have the fixed width of the loaded curve. A point is SEC 1's
 * uncompressed 04 || x || y; on a prime curve an input may also be 02 || x or 03 || x.
 * A signature is r || s. Every size must be exact.
 * A call that fails leaves its output zero and the core wiped and ready.
 */

#ifndef CURVESMITH_DRIVER_H
#define CURVESMITH_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#include "curvesmith_registers.h"

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define CURVESMITH_CHECKED __attribute__((warn_unused_result))
#else
#define CURVESMITH_CHECKED
#endif

typedef enum {
    CURVESMITH_OK = 0,
    /* The core's verdicts. */
    CURVESMITH_BAD_SCALAR = CURVESMITH_CODE_BAD_SCALAR,
    CURVESMITH_BAD_POINT = CURVESMITH_CODE_BAD_POINT,
    CURVESMITH_BAD_SIGNATURE = CURVESMITH_CODE_BAD_SIGNATURE,
    CURVESMITH_RETRY = CURVESMITH_CODE_RETRY,
    CURVESMITH_FAULT = CURVESMITH_CODE_FAULT,
    CURVESMITH_UNSUPPORTED = CURVESMITH_CODE_UNSUPPORTED,
    CURVESMITH_NO_CURVE = CURVESMITH_CODE_NO_CURVE, /* The core was reset: call init again. */
    CURVESMITH_ABORTED = CURVESMITH_CODE_ABORTED,   /* By an abort, a reset or another init. */
    CURVESMITH_NO_KEY = CURVESMITH_CODE_NO_KEY,
    CURVESMITH_DENIED = CURVESMITH_CODE_DENIED, /* Locked, or for another use or curve. */
    /* The driver's own. */
    CURVESMITH_BUSY = 16, /* A started command has not been finished. */
    CURVESMITH_TIMEOUT,
    CURVESMITH_BUS_ERROR,
    CURVESMITH_WRONG_CORE, /* Also the answer to every call before init has succeeded. */
    CURVESMITH_BAD_ARGUMENT,
    CURVESMITH_NO_RANDOMNESS,
    CURVESMITH_NO_HASH /* The hook is missing, or it failed. */
} curvesmith_status;

/* Added to a slot, it says that the least significant byte comes first. */
#define CURVESMITH_LITTLE_ENDIAN 0x8000u

typedef struct {
    uint32_t slot;
    const uint8_t *bytes;
    size_t size;
} curvesmith_operand;

/* The constants of a curve. curvesmith_curves.h lists those that this core can take. */
typedef struct {
    size_t coordinate_bytes, scalar_bytes, order_bits;
    const uint8_t *base, *order;
    const curvesmith_operand *image;
    size_t image_count;
    const uint8_t *field;  /* To decompress a point: p, a, b and a root of unity. */
    const uint8_t *base_u; /* On Curve25519 and Curve448. */
    int is_secp256k1;
} curvesmith_curve;

typedef enum {
    CURVESMITH_SHA256,
    CURVESMITH_SHA512,
    CURVESMITH_SHAKE256,
    CURVESMITH_SHA384
} curvesmith_algorithm;

typedef struct {
    const uint8_t *bytes; /* It may be NULL if the size is zero. */
    size_t size;
} curvesmith_bytes;

/* One for each core. Start it at zero, set the hooks, and call init. */
typedef struct {
    /* Required. They move one whole word at a byte offset, and return 0 on success. */
    int (*read)(void *user, uint32_t offset, uint32_t *word);
    int (*write)(void *user, uint32_t offset, uint32_t word);
    /* Optional: a mutex, held for the whole of each call. */
    void (*lock)(void *user);
    void (*unlock)(void *user);
    /* Optional: called between two polls of a busy core. */
    void (*idle)(void *user);
    /* A cryptographic generator, which returns 0 on success. It is needed for keygen, for
     * signing with no nonce given, and by a core whose countermeasures the host feeds. */
    int (*random)(void *user, uint8_t *bytes, size_t size);
    void *user;
    /* Polls before a wait gives TIMEOUT. Zero allows one for each cycle of the longest command. */
    uint32_t poll_limit;

    /* Read-only. */
    const curvesmith_curve *curve; /* The loaded curve. */
    uint32_t cycles;               /* Of the last command. */
    volatile uint32_t verdict[2];  /* Of the last call: see CURVESMITH_PASSED. */

    /* Private. */
    uint8_t identified, started, is_point;
    uint16_t first_result;
    size_t result_count, result_bytes;
    uint8_t interrupts, stale;
    uint32_t command;
    const uint8_t *delivered;
#if CURVESMITH_ELLIPTIC
    uint8_t y[CURVESMITH_MAX_SCALAR_BYTES];
#endif

    /* A hook that EdDSA and BIP 340 need. It hashes the parts one after the other, and returns 0 on
     * success. It sees secrets, and is called with the lock held. If it is NULL, a core that has the
     * hash uses its own. */
    int (*hash)(void *user, curvesmith_algorithm algorithm, const curvesmith_bytes *parts,
                size_t count, uint8_t *digest, size_t digest_size);
} curvesmith_context;

/* For secure boot, where one flipped bit must not pass a bad signature. Each `verdict` comes from
 * its own read of the core, with no branch on it, and is this word only if the last call ended with
 * that command's success. Test the status, `verdict[0]` and `verdict[1]` in separate branches. */
#define CURVESMITH_PASSED(command) CURVESMITH_VERDICT(command, CURVESMITH_CODE_OK)
#define CURVESMITH_VERDICT(command, code) \
    ((uint32_t)(((uint32_t)(command) << 8 | (uint32_t)(code)) * 0x9e3779b1ul))

/* Checks the core's identity, ends any command, and loads the curve that the core was built for.
 * It may be called again at any time. */
CURVESMITH_CHECKED curvesmith_status curvesmith_init(curvesmith_context *core);

/* Ends any command, and wipes operands and results. */
curvesmith_status curvesmith_abort(curvesmith_context *core);

/* Takes the lock, and loads `curve` unless the core still holds it. On success, make any calls on
 * `held`, which has no lock of its own, and then release it. No other thread can come between them.
 * Once one thread changes curves, all must use these two. `curve` is NULL on genus 2. */
CURVESMITH_CHECKED curvesmith_status curvesmith_acquire(curvesmith_context *core,
                                                        const curvesmith_curve *curve,
                                                        curvesmith_context *held);
void curvesmith_release(curvesmith_context *core, curvesmith_context *held);

/* While enabled, the interrupt line rises once for each command: at its end, until it is finished. */
curvesmith_status curvesmith_enable_interrupt(curvesmith_context *core, int enable);

/* After a `start` call: BUSY while the core works, and OK once finish will not have to wait. */
curvesmith_status curvesmith_poll(curvesmith_context *core);

/* After a `start` call: waits, then gives the verdict and the output of the blocking call.
 * With nothing started it gives ABORTED, and spares the output that it has just delivered. */
CURVESMITH_CHECKED curvesmith_status curvesmith_finish(curvesmith_context *core, uint8_t *output,
                                                       size_t output_size);

/* Any command but load_curve, and those that hash a message or use a key slot.
 * The input is its operands one after the other, and the output its results, as CURVESMITH_PARTS
 * lists them. Each is as wide as a scalar or a coordinate; so a point has no leading 04, and a
 * digest is already cut to the length of n. Those of XDH and EdDSA are little-endian. */
CURVESMITH_CHECKED curvesmith_status curvesmith_call(curvesmith_context *core, uint32_t command,
                                                     const uint8_t *input, size_t input_size,
                                                     uint8_t *output, size_t output_size);

/* Any command, on raw slots. The output is `result_count` results of equal width. */
CURVESMITH_CHECKED curvesmith_status curvesmith_execute(curvesmith_context *core, uint32_t command,
                                                        const curvesmith_operand *operands,
                                                        size_t operand_count, size_t result_count,
                                                        uint8_t *output, size_t output_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_start(curvesmith_context *core, uint32_t command,
                                                      const curvesmith_operand *operands,
                                                      size_t operand_count, size_t result_count,
                                                      size_t output_size);

#if CURVESMITH_DIGEST_BYTES
/* Hashes a message in the core. */
CURVESMITH_CHECKED curvesmith_status curvesmith_hash(curvesmith_context *core,
                                                     const uint8_t *message, size_t message_size,
                                                     uint8_t *digest, size_t digest_size);

/* The same for a message in pieces of any size. The core holds the state, so every other operation
 * gives BUSY from the start to the finish, and curvesmith_abort gives the hash up. So does a call
 * that fails; later ones then give ABORTED. */
CURVESMITH_CHECKED curvesmith_status curvesmith_hash_start(curvesmith_context *core);
CURVESMITH_CHECKED curvesmith_status curvesmith_hash_update(curvesmith_context *core,
                                                            const uint8_t *piece, size_t size);
CURVESMITH_CHECKED curvesmith_status curvesmith_hash_finish(curvesmith_context *core,
                                                            uint8_t *digest, size_t digest_size);
#endif

#if CURVESMITH_ELLIPTIC

CURVESMITH_CHECKED curvesmith_status curvesmith_load_curve(curvesmith_context *core,
                                                           const curvesmith_curve *curve);

/* Draws a private key from the `random` hook, and computes its public key in constant time. */
CURVESMITH_CHECKED curvesmith_status curvesmith_keygen(curvesmith_context *core, uint8_t *d,
                                                       size_t d_size, uint8_t *point,
                                                       size_t point_size);

/* Each operation has a blocking call, and a `start` call that copies its inputs to the core and
 * returns. Between a start and its finish, every other operation gives BUSY. */

/* k * point, or k * G if `point` is NULL. Variable-time if the core's method is. */
CURVESMITH_CHECKED curvesmith_status curvesmith_mul(curvesmith_context *core, const uint8_t *k,
                                                    size_t k_size, const uint8_t *point,
                                                    size_t point_size, uint8_t *product,
                                                    size_t product_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_start_mul(curvesmith_context *core,
                                                          const uint8_t *k, size_t k_size,
                                                          const uint8_t *point, size_t point_size);

/* The x of d * peer, or of h * d * peer if `cofactor` is not zero. */
CURVESMITH_CHECKED curvesmith_status curvesmith_ecdh(curvesmith_context *core, const uint8_t *d,
                                                     size_t d_size, const uint8_t *peer,
                                                     size_t peer_size, int cofactor,
                                                     uint8_t *secret, size_t secret_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_start_ecdh(curvesmith_context *core,
                                                           const uint8_t *d, size_t d_size,
                                                           const uint8_t *peer, size_t peer_size,
                                                           int cofactor);

CURVESMITH_CHECKED curvesmith_status curvesmith_validate(curvesmith_context *core,
                                                         const uint8_t *point, size_t point_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_start_validate(curvesmith_context *core,
                                                               const uint8_t *point,
                                                               size_t point_size);

/* ECDSA takes a digest of one byte or more. SM2 takes H(Z_A || message). */
typedef enum { CURVESMITH_ECDSA, CURVESMITH_SM2 } curvesmith_scheme;

/* `nonce` is as wide as d and must never be used twice. NULL draws one from the `random` hook. */
CURVESMITH_CHECKED curvesmith_status curvesmith_sign(curvesmith_context *core,
                                                     curvesmith_scheme scheme, const uint8_t *d,
                                                     size_t d_size, const uint8_t *nonce,
                                                     const uint8_t *digest, size_t digest_size,
                                                     uint8_t *signature, size_t signature_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_start_sign(curvesmith_context *core,
                                                           curvesmith_scheme scheme,
                                                           const uint8_t *d, size_t d_size,
                                                           const uint8_t *nonce,
                                                           const uint8_t *digest,
                                                           size_t digest_size);

CURVESMITH_CHECKED curvesmith_status curvesmith_verify(curvesmith_context *core,
                                                       curvesmith_scheme scheme,
                                                       const uint8_t *point, size_t point_size,
                                                       const uint8_t *digest, size_t digest_size,
                                                       const uint8_t *signature,
                                                       size_t signature_size);
CURVESMITH_CHECKED curvesmith_status
curvesmith_start_verify(curvesmith_context *core, curvesmith_scheme scheme, const uint8_t *point,
                        size_t point_size, const uint8_t *digest, size_t digest_size,
                        const uint8_t *signature, size_t signature_size);

/* ECDSA under the public key that the setting `signer` built into the core. It answers UNSUPPORTED
 * on a core with no such key, and while any curve but the core's own is loaded. */
CURVESMITH_CHECKED curvesmith_status curvesmith_verify_signer(curvesmith_context *core,
                                                              const uint8_t *digest,
                                                              size_t digest_size,
                                                              const uint8_t *signature,
                                                              size_t signature_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_start_verify_signer(curvesmith_context *core,
                                                                    const uint8_t *digest,
                                                                    size_t digest_size,
                                                                    const uint8_t *signature,
                                                                    size_t signature_size);

#if CURVESMITH_KEY_SLOTS

/* Keys that firmware can use but not read. Slots count from 0, and serve only the core's own curve.
 * `use` is a CURVESMITH_USE_ value. A call that fails leaves the slot as it was. A detected fault
 * empties every slot, but the FAULT of a random source that repeats itself changes none.
 * If the `random` hook feeds the core, then the host can know a generated key.
 * On Curve25519 and Curve448, keys are the strings of their RFCs. */
CURVESMITH_CHECKED curvesmith_status curvesmith_key_import(curvesmith_context *core, unsigned slot,
                                                           unsigned use, const uint8_t *key,
                                                           size_t key_size, uint8_t *public_key,
                                                           size_t public_key_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_key_generate(curvesmith_context *core,
                                                             unsigned slot, unsigned use,
                                                             uint8_t *public_key,
                                                             size_t public_key_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_key_public(curvesmith_context *core, unsigned slot,
                                                           uint8_t *public_key,
                                                           size_t public_key_size);

/* `use` is 0 for an empty slot. `flags` is a sum of CURVESMITH_KEY_LOCKED, _SEALED and _PORTABLE.
 * Either may be NULL. It takes no multiplication, and works whichever curve is loaded. */
CURVESMITH_CHECKED curvesmith_status curvesmith_key_info(curvesmith_context *core, unsigned slot,
                                                         unsigned *use, unsigned *flags);

/* The sizes of a key of this use, and of its public key. One for DERIVE or WRAP has none, so give
 * NULL and 0 for that. A string has its first byte in the lowest bits of a register. */
#define CURVESMITH_IS_SYMMETRIC(use) ((use) == CURVESMITH_USE_DERIVE || (use) == CURVESMITH_USE_WRAP)
#define CURVESMITH_IS_STRING(use) \
    (CURVESMITH_IS_SYMMETRIC(use) || (use) == CURVESMITH_USE_XDH || (use) == CURVESMITH_USE_EDDSA_SIGN)
#define CURVESMITH_KEY_BYTES(use)            \
    (CURVESMITH_IS_SYMMETRIC(use) ? 32u      \
     : CURVESMITH_IS_STRING(use)  ? CURVESMITH_COORDINATE_BYTES : CURVESMITH_SCALAR_BYTES)
#define CURVESMITH_PUBLIC_KEY_BYTES(use)     \
    (CURVESMITH_IS_SYMMETRIC(use) ? 0u       \
     : CURVESMITH_IS_STRING(use)  ? CURVESMITH_COORDINATE_BYTES : CURVESMITH_POINT_BYTES)

#if CURVESMITH_DERIVATION
/* Fills `slot` with the key that follows from the DERIVE key in `parent`, the use and the message.
 * The two slots may be the same. */
CURVESMITH_CHECKED curvesmith_status
curvesmith_key_derive(curvesmith_context *core, unsigned slot, unsigned parent, unsigned use,
                      const uint8_t *message, size_t message_size, uint8_t *public_key,
                      size_t public_key_size);

/* A blob holds a slot's key under the WRAP key in `wrapper`, and may be stored anywhere. Its second
 * byte is the key's use. A key that may not be wrapped, and a blob that is not authentic, are
 * DENIED. */
#define CURVESMITH_BLOB_BYTES(use) (40u + CURVESMITH_KEY_BYTES(use))
CURVESMITH_CHECKED curvesmith_status curvesmith_key_wrap(curvesmith_context *core, unsigned slot,
                                                         unsigned wrapper, uint8_t *blob,
                                                         size_t blob_size);
CURVESMITH_CHECKED curvesmith_status
curvesmith_key_unwrap(curvesmith_context *core, unsigned slot, unsigned wrapper,
                      const uint8_t *blob, size_t blob_size, uint8_t *public_key,
                      size_t public_key_size);
#endif

/* A lock refuses any new key until reset. Erasing always works, and leaves the lock. */
CURVESMITH_CHECKED curvesmith_status curvesmith_key_lock(curvesmith_context *core, unsigned slot);
CURVESMITH_CHECKED curvesmith_status curvesmith_key_erase(curvesmith_context *core, unsigned slot);

/* The nonce is RFC 6979's under the core's hash, with fresh randomness too if `hedged`. With
 * CURVESMITH_RANDOM_NONCES it is always random, in Ed25519 and BIP 340 too. If the host feeds the
 * core, a started command asks for that on the way, so poll it: no interrupt comes. */
CURVESMITH_CHECKED curvesmith_status curvesmith_key_sign(curvesmith_context *core,
                                                         curvesmith_scheme scheme, unsigned slot,
                                                         int hedged, const uint8_t *digest,
                                                         size_t digest_size, uint8_t *signature,
                                                         size_t signature_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_start_key_sign(curvesmith_context *core,
                                                               curvesmith_scheme scheme,
                                                               unsigned slot, int hedged,
                                                               const uint8_t *digest,
                                                               size_t digest_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_key_ecdh(curvesmith_context *core, unsigned slot,
                                                         const uint8_t *peer, size_t peer_size,
                                                         uint8_t *secret, size_t secret_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_start_key_ecdh(curvesmith_context *core,
                                                               unsigned slot, const uint8_t *peer,
                                                               size_t peer_size);

#endif /* CURVESMITH_KEY_SLOTS */

/* Makes an ECDSA signature's s the lower of s and n - s. `recovery_id`, unless NULL, follows it. */
CURVESMITH_CHECKED curvesmith_status
curvesmith_lower_s(curvesmith_context *core, uint8_t *signature, size_t signature_size,
                   uint8_t *recovery_id);

#if CURVESMITH_EDWARDS

/* Curve25519 or Curve448 must be loaded. Bytes are as RFC 7748 and RFC 8032 have them. */

/* The shared secret, or the public key if `u` is NULL and `u_size` is 0. An all-zero secret is
 * BAD_POINT. */
CURVESMITH_CHECKED curvesmith_status
curvesmith_xdh(curvesmith_context *core, const uint8_t *scalar, size_t scalar_size,
               const uint8_t *u, size_t u_size, uint8_t *secret, size_t secret_size);
CURVESMITH_CHECKED curvesmith_status
curvesmith_start_xdh(curvesmith_context *core, const uint8_t *scalar, size_t scalar_size,
                     const uint8_t *u, size_t u_size);

/* NULL is pure EdDSA with no context. With `prehash`, the message is still given whole. */
typedef struct {
    const uint8_t *context;
    size_t context_size; /* At most 255. */
    int prehash;
} curvesmith_eddsa_variant;

/* These need the `hash` hook. Signing derives the public key, and hashes the message twice. If the
 * message changes meanwhile the signature gives the key away, so nothing else may write to it. */
CURVESMITH_CHECKED curvesmith_status
curvesmith_eddsa_public(curvesmith_context *core, const uint8_t *seed, size_t seed_size,
                        uint8_t *key, size_t key_size);
CURVESMITH_CHECKED curvesmith_status
curvesmith_eddsa_sign(curvesmith_context *core, const curvesmith_eddsa_variant *variant,
                      const uint8_t *seed, size_t seed_size, const uint8_t *message,
                      size_t message_size, uint8_t *signature, size_t signature_size);
CURVESMITH_CHECKED curvesmith_status
curvesmith_eddsa_verify(curvesmith_context *core, const curvesmith_eddsa_variant *variant,
                        const uint8_t *key, size_t key_size, const uint8_t *message,
                        size_t message_size, const uint8_t *signature, size_t signature_size);
CURVESMITH_CHECKED curvesmith_status
curvesmith_start_eddsa_verify(curvesmith_context *core, const curvesmith_eddsa_variant *variant,
                              const uint8_t *key, size_t key_size, const uint8_t *message,
                              size_t message_size, const uint8_t *signature, size_t signature_size);

#if CURVESMITH_KEY_SLOTS
/* By a key slot. The core does the hashing, and takes a message of up to CURVESMITH_MESSAGE_BYTES,
 * or any with `prehash`. */
CURVESMITH_CHECKED curvesmith_status
curvesmith_key_xdh(curvesmith_context *core, unsigned slot, const uint8_t *u, size_t u_size,
                   uint8_t *secret, size_t secret_size);
CURVESMITH_CHECKED curvesmith_status
curvesmith_key_eddsa_sign(curvesmith_context *core, const curvesmith_eddsa_variant *variant,
                          unsigned slot, const uint8_t *message, size_t message_size,
                          uint8_t *signature, size_t signature_size);
#endif

#endif /* CURVESMITH_EDWARDS */

#if CURVESMITH_WALLETS

/* BIP 340 needs secp256k1 loaded, and the `hash` hook. A key is x alone. `aux` has 32 bytes, and
 * NULL draws them from the `random` hook. A message must not change while it is signed. */
CURVESMITH_CHECKED curvesmith_status
curvesmith_schnorr_public(curvesmith_context *core, const uint8_t *d, size_t d_size, uint8_t *key,
                          size_t key_size);
CURVESMITH_CHECKED curvesmith_status
curvesmith_schnorr_sign(curvesmith_context *core, const uint8_t *d, size_t d_size,
                        const uint8_t *aux, const uint8_t *message, size_t message_size,
                        uint8_t *signature, size_t signature_size);
CURVESMITH_CHECKED curvesmith_status
curvesmith_schnorr_verify(curvesmith_context *core, const uint8_t *key, size_t key_size,
                          const uint8_t *message, size_t message_size, const uint8_t *signature,
                          size_t signature_size);

/* ECDSA with a recovery id, 0 to 3, and the public key that a signature and its id give. */
CURVESMITH_CHECKED curvesmith_status
curvesmith_sign_recoverable(curvesmith_context *core, const uint8_t *d, size_t d_size,
                            const uint8_t *nonce, const uint8_t *digest, size_t digest_size,
                            uint8_t *signature, size_t signature_size, uint8_t *recovery_id);
CURVESMITH_CHECKED curvesmith_status
curvesmith_recover(curvesmith_context *core, const uint8_t *digest, size_t digest_size,
                   const uint8_t *signature, size_t signature_size, uint8_t recovery_id,
                   uint8_t *point, size_t point_size);

#if CURVESMITH_KEY_SLOTS
/* BIP 340 by a key slot, of up to CURVESMITH_MESSAGE_BYTES. Its key is the x of the slot's point. */
CURVESMITH_CHECKED curvesmith_status
curvesmith_key_schnorr_sign(curvesmith_context *core, unsigned slot, const uint8_t *aux,
                            const uint8_t *message, size_t message_size, uint8_t *signature,
                            size_t signature_size);
/* ECDSA by a key slot, with the recovery id. The core needs `sign` and `recover`. */
CURVESMITH_CHECKED curvesmith_status
curvesmith_key_sign_recoverable(curvesmith_context *core, unsigned slot, int hedged,
                                const uint8_t *digest, size_t digest_size, uint8_t *signature,
                                size_t signature_size, uint8_t *recovery_id);
#endif

#endif /* CURVESMITH_WALLETS */

#endif /* CURVESMITH_ELLIPTIC */

#if CURVESMITH_ELLIPTIC

/* ECDSA with the nonce of RFC 6979. It needs the `hash` hook, for SHA-256, SHA-384 or SHA-512. */
CURVESMITH_CHECKED curvesmith_status
curvesmith_sign_deterministic(curvesmith_context *core, curvesmith_algorithm algorithm,
                              const uint8_t *d, size_t d_size, const uint8_t *digest,
                              size_t digest_size, uint8_t *signature, size_t signature_size);

/* Between r || s and DER, in buffers that do not overlap. Neither touches the core. Decoding is
 * strict: anything but the one right encoding of two numbers that fit is a BAD_SIGNATURE. */
#define CURVESMITH_DER_BYTES(signature_size) ((signature_size) + 9u) /* Always enough. */
CURVESMITH_CHECKED curvesmith_status curvesmith_signature_to_der(const uint8_t *signature,
                                                                 size_t signature_size,
                                                                 uint8_t *der, size_t capacity,
                                                                 size_t *der_size);
CURVESMITH_CHECKED curvesmith_status curvesmith_signature_from_der(const uint8_t *der,
                                                                   size_t der_size,
                                                                   uint8_t *signature,
                                                                   size_t signature_size);

#endif

#if CURVESMITH_GENUS2

/* A divisor is u2 || u1 || u0 || v1 || v0, in CURVESMITH_DIVISOR_BYTES. A scalar has
 * CURVESMITH_SCALAR_BYTES. To start one of these and return, use curvesmith_start. */
CURVESMITH_CHECKED curvesmith_status curvesmith_mul_divisor(curvesmith_context *core,
                                                            const uint8_t *k, const uint8_t *a,
                                                            uint8_t *product);
CURVESMITH_CHECKED curvesmith_status curvesmith_add_divisors(curvesmith_context *core,
                                                             const uint8_t *a, const uint8_t *b,
                                                             uint8_t *sum);
CURVESMITH_CHECKED curvesmith_status curvesmith_double_divisor(curvesmith_context *core,
                                                               const uint8_t *a, uint8_t *twice);
/* On a comb core, builds the table of a base ahead of the first multiplication. */
CURVESMITH_CHECKED curvesmith_status curvesmith_precompute(curvesmith_context *core,
                                                           const uint8_t *a);

#endif /* CURVESMITH_GENUS2 */

#ifdef __cplusplus
}
#endif

#endif
