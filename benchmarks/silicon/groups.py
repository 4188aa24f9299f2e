"""The routines in groups of one algorithm each, and the third of the groups that was held out for a blind test.

That test has been made, and the core files were then mended where it failed. docs/accuracy.md has both sets of figures.
"""

import re

# In the order in which the table of routines first has them. Each is a pattern for the start of a routine's name.
GROUPS = (
    *("mpn_(add|and)", "mpn_(lshift|copyi)", "mpn_(mul|pi1)", "mpn_(popcount|mod)"),
    *(
        r"sha\d+_scalar",
        "keccak",
        "(gcry_)?chacha20",
        "poly1305",
        "vpaes",
        "sha1_hw",
        "aes128",
        "gcry_sm4",
        "gcry_twofish",
    ),
    *("h264_put_qpel", "h264_pred", "vp8_bilin", "vp._idct", "vc1", r"hevc_qpel_h\d", "hevc_qpel_hv", "hscale"),
    *(
        "yuv2plane",
        "lumRange",
        "ac3",
        "sbr|butterflies",
        "fft",
        "x264_sad",
        "x264_ssd",
        "x264_hadamard",
        "dav1d_wiener",
    ),
)
# Of the three ways to take every third group, this is the one that leaves each measured core some on both sides.
HELD_OUT = GROUPS[2::3]


def is_held_out(routine: str) -> bool:
    (group,) = (group for group in GROUPS if re.match(group, routine))
    return group in HELD_OUT
