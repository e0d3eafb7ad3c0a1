/* The driver's XDH, EdDSA, BIP 340 and recovery. test_driver.py writes vectors.h. */

#include "board.h"

typedef struct {
    curvesmith_algorithm algorithm;
    bytes input, digest;
} known_hash;

#include "vectors.h"

#define SAME(output, expected) CHECK(!memcmp(output, ALL(expected)))

static int hash_hook(void *user, curvesmith_algorithm algorithm, const curvesmith_bytes *parts,
                     size_t count, uint8_t *digest, size_t size) {
    uint8_t whole[512];
    size_t length = 0;
    CHECK(((board *)user)->locked);
    for (size_t i = 0; i < count; length += parts[i++].size)
        if (parts[i].size) memcpy(whole + length, parts[i].bytes, parts[i].size);
    memset(digest, 0x5a, size); /* What no flow should have hashed. */
    for (const known_hash *h = hashes; h < hashes + sizeof hashes / sizeof *hashes; h++)
        if (h->algorithm == algorithm && h->input.size == length && h->digest.size == size &&
            !memcmp(whole, h->input.data, length))
            memcpy(digest, ALL(h->digest));
    return 0;
}

static uint8_t public_key[CURVESMITH_SCALAR_BYTES], signature[CURVESMITH_SIGNATURE_BYTES];

#if CURVESMITH_EDWARDS

static void test_operations(void) {
    uint8_t out[CURVESMITH_COORDINATE_BYTES], zero[sizeof out] = {0}, both[2 * sizeof out];
    EXPECT(OK, curvesmith_xdh(core, secret.data, sizeof out, NULL, 0, out, sizeof out));
    SAME(out, u);
    EXPECT(BAD_ARGUMENT,
           curvesmith_xdh(core, secret.data, sizeof out, NULL, u.size, out, sizeof out));
    EXPECT(OK, curvesmith_start_xdh(core, secret.data, sizeof out, ALL(u)));
    EXPECT(OK, curvesmith_finish(core, out, sizeof out));
    SAME(out, shared);
    EXPECT(BAD_POINT, curvesmith_xdh(core, secret.data, sizeof out, zero, u.size, out, sizeof out));
    CHECK(!memcmp(out, zero, sizeof out));
    memcpy(both, secret.data, sizeof out);
    memcpy(both + sizeof out, ALL(u));
    EXPECT(OK, curvesmith_call(core, CURVESMITH_COMMAND_XDH, both, sizeof both, out, sizeof out));
    SAME(out, shared);

#if CURVESMITH_KEY_SLOTS
    EXPECT(OK, curvesmith_key_import(core, 0, CURVESMITH_USE_XDH, ALL(secret), out, sizeof out));
    SAME(out, u);
    EXPECT(OK, curvesmith_key_xdh(core, 0, ALL(u), out, sizeof out));
    SAME(out, shared);
    EXPECT(DENIED, curvesmith_key_eddsa_sign(core, NULL, 0, NULL, 0, signature, sizeof signature));
    EXPECT(OK, curvesmith_key_import(core, 0, CURVESMITH_USE_EDDSA_SIGN, ALL(secret), out, 32));
    SAME(out, key);
#else
    EXPECT(NO_HASH, curvesmith_eddsa_public(core, ALL(secret), public_key, key.size));
    core->hash = hash_hook;
#endif
    EXPECT(OK, curvesmith_eddsa_public(core, ALL(secret), public_key, key.size));
    SAME(public_key, key);
    for (int i = 0; i < 3; i++) {
        curvesmith_eddsa_variant given = {(const uint8_t *)"c", 1, i == 2};
        curvesmith_eddsa_variant *variant = i ? &given : NULL;
        EXPECT(OK, curvesmith_eddsa_sign(core, variant, ALL(secret), ALL(message), signature,
                                         sizeof signature));
        SAME(signature, signatures[i]);
#if CURVESMITH_KEY_SLOTS
        EXPECT(OK, curvesmith_key_eddsa_sign(core, variant, 0, ALL(message), both, sizeof both));
        SAME(both, signatures[i]);
#endif
        EXPECT(OK, curvesmith_eddsa_verify(core, variant, ALL(key), ALL(message),
                                           ALL(signatures[i])));
        EXPECT(OK, curvesmith_start_eddsa_verify(core, variant, ALL(key), NULL, 0,
                                                 ALL(signatures[i])));
        EXPECT(BAD_SIGNATURE, curvesmith_finish(core, NULL, 0));
        given.context_size = 256;
        EXPECT(BAD_ARGUMENT, curvesmith_eddsa_sign(core, &given, ALL(secret), ALL(message),
                                                   signature, sizeof signature));
    }
    EXPECT(BAD_SIGNATURE, curvesmith_eddsa_verify(core, NULL, ALL(key), ALL(message), out, 3));
}

#else

static void test_operations(void) {
    uint8_t point[CURVESMITH_POINT_BYTES], id;
#if CURVESMITH_KEY_SLOTS
    EXPECT(OK, curvesmith_key_import(core, 0, CURVESMITH_USE_SCHNORR_SIGN, ALL(secret), point, 65));
    SAME(point + 1, key);
    EXPECT(OK, curvesmith_key_schnorr_sign(core, 0, secret.data, ALL(message), signature, 64));
    SAME(signature, signatures[0]);
    EXPECT(DENIED, curvesmith_key_sign_recoverable(core, 0, 0, ALL(key), signature, 64, &id));
    EXPECT(OK, curvesmith_key_import(core, 1, CURVESMITH_USE_SIGN, ALL(secret), point, 65));
    EXPECT(BAD_ARGUMENT, curvesmith_key_sign_recoverable(core, 1, 0, ALL(key), signature, 63, &id));
    for (int hedged = 0; hedged < 8; hedged++) {
        EXPECT(OK, curvesmith_key_sign_recoverable(core, 1, hedged, ALL(key), signature, 64, &id));
        EXPECT(OK, curvesmith_recover(core, ALL(key), signature, 64, id, point, sizeof point));
        SAME(point + 1, key);
    }
#else
    core->hash = hash_hook;
#endif
    EXPECT(OK, curvesmith_schnorr_public(core, ALL(secret), public_key, key.size));
    SAME(public_key, key);
    EXPECT(OK, curvesmith_schnorr_sign(core, ALL(secret), secret.data, ALL(message), signature,
                                       sizeof signature));
    SAME(signature, signatures[0]);
    EXPECT(OK, curvesmith_schnorr_verify(core, ALL(key), ALL(message), ALL(signatures[0])));
    EXPECT(BAD_SIGNATURE, curvesmith_schnorr_verify(core, ALL(key), NULL, 0, ALL(signatures[0])));
    for (int i = 0; i < 8; i++) {
        EXPECT(OK, curvesmith_sign_recoverable(core, ALL(secret), NULL, ALL(key), signature,
                                               sizeof signature, &id));
        EXPECT(OK, curvesmith_lower_s(core, signature, sizeof signature, &id));
        CHECK(signature[32] < 0x80);
        EXPECT(OK, curvesmith_recover(core, ALL(key), signature, sizeof signature, id, point,
                                      sizeof point));
        SAME(point + 1, key);
    }
    for (int wrong = 0; wrong < 2; wrong++) {
        point[0] = (uint8_t)(2 | ((point[64] ^ wrong) & 1));
        CHECK(curvesmith_verify(core, CURVESMITH_ECDSA, point, 33, ALL(key), signature,
                                sizeof signature) == (wrong ? CURVESMITH_BAD_SIGNATURE : 0));
    }
}

#endif

int main(int argc, char **argv) {
    CHECK(argc == 2);
    power_up(&the, argv[1]);
    (void)hash_hook; /* A core with slots hashes for itself. */
    EXPECT(OK, curvesmith_init(core));
    test_operations();
    puts("PASS");
    return 0;
}
