// Written by fit.py: change that, not this.

@columns
    T              | float              | double
    PI             | 0x1.921fb6p+1f     | 0x1.921fb54442d18p+1
    PI_LO          | (-0x1.777a5cp-24f) | 0x1.1a62633145c07p-53
    HALF_PI        | 0x1.921fb6p+0f     | 0x1.921fb54442d18p+0
    HALF_PI_LO     | (-0x1.777a5cp-25f) | 0x1.1a62633145c07p-54
    HALF_PI_LOWEST | (-0x1.ee59dap-50f) | (-0x1.f1976b7ed8fbcp-110)
    INVERSE_PI     | 0x1.45f306p-2f     | 0x1.45f306dc9c883p-2
    LN2            | 0x1.62e43p-1f      | 0x1.62e42fefa39efp-1
    LN2_LO         | (-0x1.05c61p-29f)  | 0x1.abc9e3b39803fp-56
    LN10           | 0x1.26bb1cp+1f     | 0x1.26bb1bbb55516p+1
    LOG2_E         | 0x1.715476p+0f     | 0x1.71547652b82fep+0
    LOG2_10        | 0x1.a934fp+1f      | 0x1.a934f0979a371p+1
    LOG10_E        | 0x1.bcb7b2p-2f     | 0x1.bcb7b1526e50ep-2
    LOG10_E_LO     | (-0x1.5b235ep-27f) | 0x1.95355baaafad3p-57
    LOG10_2        | 0x1.344136p-2f     | 0x1.34413509f79ffp-2
    LOG10_2_LO     | (-0x1.ec10cp-27f)  | (-0x1.9dc1da994fd21p-59)
    SQRT_HALF      | 0x1.6a09e6p-1f     | 0x1.6a09e667f3bcdp-1
    TWO_THIRDS     | 0x1.555556p-1f     | 0x1.5555555555555p-1
    TWO_THIRDS_LO  | (-0x1.555556p-26f) | 0x1.5555555555555p-55
    LN_SQRT_TAU    | 0x1.d67f1cp-1f     | 0x1.d67f1c864beb5p-1

// On [-0.347, 0.347], exp(x) = 1 + x + x^2 P(x).
float __expm1_series(float x) { // Relative error 1.3e-08.
    return mad(x, mad(x, mad(x, mad(x, 0x1.6bebe8p-10f, 0x1.122816p-7f), 0x1.555674p-5f), 0x1.5554bp-3f),
        0x1.fffffep-2f);
}
double __expm1_series(double x) { // Relative error 2.6e-19.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.1ee85d8ea857cp-29,
        0x1.af5f0577241f4p-26), 0x1.27e53689f7d3ep-22), 0x1.71ddf832a3a93p-19), 0x1.a01a017b7adecp-16),
        0x1.a01a01afef2a2p-13), 0x1.6c16c16c1f1d7p-10), 0x1.111111110f69dp-7), 0x1.555555555553ep-5),
        0x1.5555555555559p-3), 0x1.p-1);
}

// On [0, 1], 2^x = 1 + x P(x).
float __quick_exp2_series(float x) { // Relative error 8.2e-08.
    return mad(x, mad(x, mad(x, mad(x, 0x1.e974eep-10f, 0x1.277858p-7f), 0x1.c91ce6p-5f), 0x1.ebdb56p-3f),
        0x1.62e4bap-1f);
}

// On [-0.293, 0.4143], log(1 + x) = x + x^2 P(x).
float __log1p_series(float x) { // Relative error 3.0e-08.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.65dbacp-4f, -0x1.250faap-3f), 0x1.318694p-3f),
        -0x1.535be4p-3f), 0x1.98d282p-3f), -0x1.0004ap-2f), 0x1.5556f4p-2f), -0x1.fffffap-2f);
}

// On [-0.293, 0.4143], log2(1 + x) / x = P(x).
float __quick_log2_series(float x) { // Relative error 1.1e-06.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.5f8c08p-3f, -0x1.13d02cp-2f), 0x1.2ecc82p-2f),
        -0x1.6ffe74p-2f), 0x1.ec295ap-2f), -0x1.715692p-1f), 0x1.71548ep+0f);
}

// On [0.35, 2.83], cbrt(x) = P(x).
float __cbrt_series(float x) { // Relative error 1.9e-03.
    return mad(x, mad(x, mad(x, mad(x, -0x1.43a3b6p-6f, 0x1.3cc702p-3f), -0x1.e86a74p-2f), 0x1.cd63f4p-1f),
        0x1.c5644ap-2f);
}
double __cbrt_series(double x) { // Relative error 1.9e-03.
    return mad(x, mad(x, mad(x, mad(x, -0x1.43a3b6fa2d315p-6, 0x1.3cc702c0fc726p-3), -0x1.e86a74c5b128dp-2),
        0x1.cd63f3d12f7fp-1), 0x1.c5644af155ec7p-2);
}

// On [0, 0.02944], 2 atanh(t) = 2 t + t^3 P(x), where x = t^2.
float __atanh_series(float x) { // Relative error 4.8e-12.
    return mad(x, mad(x, mad(x, 0x1.e2f382p-3f, 0x1.2438eep-2f), 0x1.999a7ap-2f), 0x1.555554p-1f);
}
double __atanh_series(double x) { // Relative error 1.2e-18.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.2f03a5de4172cp-3, 0x1.39a1e974d01b6p-3), 0x1.74663cfe3f79p-3),
        0x1.c71c52133b242p-3), 0x1.24924941e44e5p-2), 0x1.999999997feadp-2), 0x1.5555555555592p-1);
}

// On [0, 0.02944], 2 atanh(t) = 2 t + 2/3 t^3 + t^5 P(x), where x = t^2.
double __long_atanh_series(double x) { // Relative error 1.1e-20.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.0e40cf4ca7a03p-3, 0x1.0f801f44c0388p-3), 0x1.3b1ee9a2d6d9ap-3),
        0x1.745ce9f152eap-3), 0x1.c71c722d3bc0fp-3), 0x1.2492492457f59p-2), 0x1.9999999999b2fp-2);
}

// On [0, 0.632], sin(t) = t + t^3 P(x), where x = t^2.
float __sin_series(float x) { // Relative error 4.2e-09.
    return mad(x, mad(x, -0x1.9918e6p-13f, 0x1.1106bep-7f), -0x1.555544p-3f);
}
double __sin_series(double x) { // Relative error 4.3e-18.
    return mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.5d794c3ea9557p-33, -0x1.ae5e0e347eaap-26), 0x1.71de3508343dp-19),
        -0x1.a01a019b922dp-13), 0x1.111111110f489p-7), -0x1.5555555555546p-3);
}

// On [0, 0.632], cos(t) = 1 + x P(x), where x = t^2.
float __cos_series(float x) { // Relative error 7.2e-11.
    return mad(x, mad(x, mad(x, 0x1.98e9f8p-16f, -0x1.6c0732p-10f), 0x1.55553ap-5f), -0x1.p-1f);
}
double __cos_series(double x) { // Relative error 4.7e-20.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, -0x1.8f5b0af692cfp-37, 0x1.1ee93788ab4ebp-29),
        -0x1.27e4f6d73be99p-22), 0x1.a01a019aab045p-16), -0x1.6c16c16c1354ap-10), 0x1.5555555555534p-5), -0x1.p-1);
}

// On [0, 2.468], sin(t) = t + t^3 P(x), where x = t^2.
float __quick_sin_series(float x) { // Relative error 6.1e-09.
    return mad(x, mad(x, mad(x, 0x1.5dbc9ep-19f, -0x1.9f6fe8p-13f), 0x1.110ed4p-7f), -0x1.55554cp-3f);
}

// On [0, 0.25], asin(t) = t + t^3 P(x), where x = t^2.
float __asin_series(float x) { // Relative error 4.8e-09.
    return mad(x, mad(x, mad(x, mad(x, 0x1.596d46p-5f, 0x1.8c281p-6f), 0x1.747e5p-5f), 0x1.3301e4p-4f), 0x1.5555c8p-3f);
}
double __asin_series(double x) { // Relative error 1.5e-17.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.056cfeed088bdp-5,
        -0x1.09d1c868fc783p-6), 0x1.3ff3b04f1f72ap-6), 0x1.abd0f65802cdfp-8), 0x1.8ec2c6d40b056p-7),
        0x1.c6fdcb18dd0e2p-7), 0x1.1c6be1181c084p-6), 0x1.6e89f44b44f8dp-6), 0x1.f1c72c386b65dp-6),
        0x1.6db6db427c7b1p-5), 0x1.333333336e7c7p-4), 0x1.555555555539p-3);
}

// On [0, 1], atan(t) = t + t^3 P(x), where x = t^2.
float __atan_series(float x) { // Relative error 1.7e-08.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.7ed446p-9f, -0x1.0c2d16p-6f), 0x1.61fea6p-5f),
        -0x1.35570ap-4f), 0x1.b4e15p-4f), -0x1.230aep-3f), 0x1.9978f4p-3f), -0x1.5554dcp-2f);
}
double __atan_series(double x) { // Relative error 4.6e-18.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x,
        mad(x, mad(x, mad(x, mad(x, 0x1.bbc5bdbacc947p-17, -0x1.3f1cc28004a9ep-13), 0x1.b3dc7aa8260efp-11),
        -0x1.7a237b2ecae51p-9), 0x1.d7a2f11e9e1b5p-8), -0x1.c77f88e2dd0c5p-7), 0x1.6833cc73543b5p-6),
        -0x1.e9f267c32cc65p-6), 0x1.2c2bd4200d80dp-5), -0x1.59a2aebc31eap-5), 0x1.82da4f179a865p-5),
        -0x1.ae5e47a2fa243p-5), 0x1.e1bb9bef3fba3p-5), -0x1.110e502fa2368p-4), 0x1.3b1366787805p-4),
        -0x1.745d11ab2e39ep-4), 0x1.c71c717f9842bp-4), -0x1.249249237e35bp-3), 0x1.999999999554dp-3),
        -0x1.5555555555526p-2);
}

// On [0, 1], sinh(t) = t + t^3 P(x), where x = t^2.
float __sinh_series(float x) { // Relative error 2.4e-08.
    return mad(x, mad(x, 0x1.ab3c62p-13f, 0x1.10f77cp-7f), 0x1.555598p-3f);
}
double __sinh_series(double x) { // Relative error 8.6e-20.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.b4c756c4fd81dp-41, 0x1.611a562ad68e4p-33),
        0x1.ae64671af5f3fp-26), 0x1.71de3a465b4b3p-19), 0x1.a01a01a028999p-13), 0x1.11111111110a6p-7),
        0x1.5555555555556p-3);
}

// On [0, 1], with x = t^2, erf(t) / t = P(x).
float __erf_series(float x) { // Relative error 4.0e-08.
    return mad(x, mad(x, mad(x, mad(x, mad(x, -0x1.273fb8p-11f, 0x1.4246d6p-8f), -0x1.b5a35cp-6f), 0x1.ce0942p-4f),
        -0x1.812674p-2f), 0x1.20dd74p+0f);
}
double __erf_series(double x) { // Relative error 7.3e-18.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, -0x1.abae42f0b2a13p-31,
        0x1.d71b0c3c1d9p-27), -0x1.5c072663115fap-23), 0x1.b97fd3bbbb2ecp-20), -0x1.f4ca4d6b652fap-17),
        0x1.f9a2baa8ae20cp-14), -0x1.c02db03dd2e37p-11), 0x1.565bccf92b0c6p-8), -0x1.b82ce311fa928p-6),
        0x1.ce2f21a040d15p-4), -0x1.812746b0379bdp-2), 0x1.20dd750429b6dp+0);
}

// On [1, 4], 1 - erf(x) = 2^P(x).
float __erf_tail_series(float x) { // Relative error 2.9e-08.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.56960ap-13f, -0x1.96fa74p-9f), 0x1.b1a976p-6f),
        -0x1.194322p-3f), -0x1.de97bcp-1f), -0x1.9df5ap+0f), -0x1.72b5b4p-9f);
}

// On [-1, 0.81], with x = (t - 3) / (t + 3), (1 + 2 t) exp(t^2) erfc(t) = P(x).
float __erfc_series(float x) { // Relative error 1.1e-07.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, -0x1.adb9cap-12f, 0x1.c872c6p-10f),
        0x1.17bda4p-9f), -0x1.843904p-6f), 0x1.18826ap-4f), -0x1.e89cfap-4f), 0x1.097326p-3f), -0x1.859e48p-5f),
        -0x1.15bfbap-3f), 0x1.40c522p+0f);
}
double __erfc_series(double x) { // Relative error 2.1e-17.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x,
        mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, -0x1.1340dd5b8cb92p-28, -0x1.14e53b2f9b1b4p-27),
        0x1.16c1fa87b967p-25), 0x1.840ffe5719833p-24), -0x1.19121cfe958fbp-23), -0x1.439eef39eff75p-21),
        0x1.770b678713acap-22), 0x1.d0af838c03826p-19), -0x1.86e0ce9b6c716p-21), -0x1.51266c4d3d3a3p-16),
        0x1.4c15ab7816e7ep-18), 0x1.06596695b20a4p-13), -0x1.b912409f5f9e8p-14), -0x1.98db46c0ba36p-11),
        0x1.ef1bdcd56954ep-10), 0x1.4b884df4d2e44p-9), -0x1.8574c40b3594dp-6), 0x1.17ca28781b221p-4),
        -0x1.e88b803a4aecdp-4), 0x1.098366a5b3c7ap-3), -0x1.85a15c58aa4c6p-5), -0x1.15c084bb9e8dbp-3),
        0x1.40c522d7e4987p+0);
}

// On [0.04045, 1], the curved part of the sRGB transfer function = P(x).
float __srgb_series(float x) { // Relative error 3.6e-05.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.381134p-3f, -0x1.250b92p-1f), 0x1.d78ae2p-1f),
        -0x1.cddf9ep-1f), 0x1.c45c36p-1f), 0x1.ecac3ep-2f), 0x1.23f782p-5f), 0x1.bb7cc2p-11f);
}

// On [-0.5, 0.5], lgamma(2 + x) / x = P(x).
double __lgamma_series(double x) { // Relative error 1.3e-18.
    return mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x,
        mad(x, mad(x, mad(x, -0x1.33b538a86ebbfp-23, 0x1.2b07078f07544p-22), -0x1.c306d0042e717p-22),
        0x1.ee17926a9d4p-21), -0x1.131ce475aee92p-19), 0x1.263ea722ac744p-18), -0x1.3ca9411a7bc32p-17),
        0x1.5806f51e0d5cfp-16), -0x1.78defd9cb1fadp-15), 0x1.a127dc283aeb9p-14), -0x1.d3fd4943dda7p-13),
        0x1.0b36af367efd1p-11), -0x1.38ac5c309c2fcp-10), 0x1.7add6eae5592bp-9), -0x1.e404fc21888bp-8),
        0x1.51322ac7d8009p-6), -0x1.13e001a557616p-4), 0x1.4a34cc4a60fa7p-2), 0x1.b0ee6072093cep-2);
}

// On [0, 0.0065], with x = 1 / t^2, t times the error of Stirling's formula = P(x).
double __stirling_series(double x) { // Relative error 4.9e-16.
    return mad(x, mad(x, mad(x, mad(x, 0x1.a98dbc8d8a204p-11, -0x1.37fcd4dbee6ccp-11), 0x1.a019f43dbdd33p-11),
        -0x1.6c16c16b656c5p-9), 0x1.5555555555552p-4);
}

// A digit of 2/pi in base 2^48.
double __two_over_pi(int place) {
    constant double digits[] = {0xa2f9836e4e44p0, 0x1529fc2757d1p0, 0xf534ddc0db62p0, 0x95993c439041p0,
        0xfe5163abdebbp0, 0xc561b7246e3ap0, 0x424dd2e00649p0, 0x2eea09d1921cp0, 0xfe1deb1cb129p0, 0xa73ee88235f5p0,
        0x2ebb4484e99cp0, 0x7026b45f7e41p0, 0x3991d6398353p0, 0x39f49c845f8bp0, 0xbdf9283b1ff8p0, 0x97ffde05980fp0,
        0xef2f118b5a0ap0, 0x6d1f6d367ecfp0, 0x27cb09b74f46p0, 0x3f669e5fea2dp0, 0x7527bac7ebe5p0, 0xf17b3d0739f7p0,
        0x8a5292ea6bfbp0, 0x5fb11f8d5d08p0, 0x56033046fc7bp0, 0x6babf0cfbc20p0, 0x9af4361da9e3p0};
    return digits[place];
}
