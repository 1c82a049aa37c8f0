"""The enums that calls of several families take, each in the vendor's order."""

from opbuild.sim.ascendc.bridge.table import enumeration

enumeration("pipe_t", "PIPE_S PIPE_V PIPE_M PIPE_MTE1 PIPE_MTE2 PIPE_MTE3 PIPE_ALL PIPE_FIX", True)
enumeration(
    "TPosition",
    "GM A1 A2 B1 B2 C1 C2 CO1 CO2 VECIN VECOUT VECCALC SPM TSCM C2PIPE2GM C2PIPE2LOCAL MAX",
)
enumeration(
    "HardEvent",
    """MTE2_MTE1 MTE1_MTE2 MTE1_M M_MTE1 MTE2_V V_MTE2 MTE3_V V_MTE3 M_V V_M V_V MTE3_MTE1 MTE1_MTE3
    MTE1_V MTE2_M M_MTE2 V_MTE1 M_FIX FIX_M MTE3_MTE2 MTE2_MTE3 S_V V_S S_MTE2 MTE2_S S_MTE3 MTE3_S
    MTE2_FIX FIX_MTE2 FIX_S M_S FIX_MTE3 MTE1_FIX FIX_MTE1 FIX_FIX MAX""",
)
enumeration("RoundMode", "CAST_NONE CAST_RINT CAST_FLOOR CAST_CEIL CAST_ROUND CAST_TRUNC CAST_ODD")
enumeration("Hardware", "GM UB L1 L0A L0B L0C BIAS FIXBUF MAX")
enumeration("MaskMode", "NORMAL COUNTER")
enumeration("DataFormat", "ND NZ NCHW NC1HWC0 NHWC NCDHW NDC1HWC0 FRACTAL_Z_3D")
enumeration("CacheLine", "SINGLE_CACHE_LINE ENTIRE_DATA_CACHE")
enumeration("DcciDst", "CACHELINE_ALL CACHELINE_UB CACHELINE_OUT CACHELINE_ATOMIC")
enumeration(
    "CacheMode", "CACHE_MODE_DISABLE CACHE_MODE_NORMAL CACHE_MODE_LAST CACHE_MODE_PERSISTENT"
)
enumeration("CacheRwMode", "NONE READ WRITE RW")
enumeration("MemDsbT", "ALL DDR UB SEQ")
