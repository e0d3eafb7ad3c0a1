# A one-time authentication tag (Wegman and Carter), for the design `tiny` on a prime curve:
#
#     result0 = k*x + y modulo p
#
# k and y are the two halves of a key that is used once, and x is the message.
#
#     curvesmith generate tiny --set routine=one_time_tag.s -o build/

main:
    call less -, k, modulus
    jump bad_scalar unless f
    call less -, y, modulus
    jump bad_scalar unless f
    call less -, x, modulus
    jump bad_point unless f

    # A product comes out divided by the radix, which is 1 unless the reduction is Montgomery's.
    call field_mul t0, k, radix_squared
    call field_mul t1, t0, x
    jump field_add result0, t1, y
