"""The constants of `tbe.common.platform`."""

ASCEND_031 = "Ascend031"
ASCEND_035 = "Ascend035"
ASCEND_310 = "Ascend310"
ASCEND_310B = "Ascend310B"
ASCEND_310P = "Ascend310P"
ASCEND_610 = "Ascend610"
ASCEND_610B = "Ascend610B"
ASCEND_610LITE = "Ascend610Lite"
ASCEND_615 = "Ascend615"
ASCEND_710 = "Ascend710"
ASCEND_910 = "Ascend910"
ASCEND_910B = ASCEND_910H = "Ascend910B"
ASCEND_910M = "Ascend910A"
ASCEND_910P = "Ascend910ProA"
ASCEND_910_93 = "Ascend910_93"
ASCEND_910_95 = "Ascend910_95"
AS31XM1 = "AS31XM1"
BS9SX1A = "BS9SX1A"
BS9SX2A = "BS9SX2A"
HI3796CV300CS = "Hi3796CV300CS"
HI3796CV300ES = "Hi3796CV300ES"
MC61AM21A = "MC61AM21A"
SD3403 = ASCEND_SD = "SD3403"

AIC_310P, VEC_310P = "Ascend310PAiCore", "Ascend310PVectorCore"
AIC_610, VEC_610 = "Ascend610AiCore", "Ascend610VectorCore"
AIC_615, VEC_615 = "Ascend615AiCore", "Ascend615VectorCore"
HI3796CV300CSAIC = "Hi3796CV300CSAiCore"
HI3796CV300ESAIC = "Hi3796CV300ESAiCore"
SD3403AIC = ASCEND_SD_AIC = "SD3403AiCore"

# Keys of get_soc_spec.
AICORE_TYPE = "AICORE_TYPE"
COMPILER_ARCH = "Compiler_arch"
CORE_NUM = "CORE_NUM"
CUBE_CORE_CNT = "CUBE_CORE_CNT"
CUBE_SIZE = "CUBE_SIZE"
CUBE_VECTOR_SPLIT = "CUBE_VECTOR_SPLIT"
FULL_SOC_VERSION = "FULL_SOC_VERSION"
L0A_SIZE = "L0A_SIZE"
L0B_SIZE = "L0B_SIZE"
L0C_SIZE = "L0C_SIZE"
L1_SIZE = "L1_SIZE"
L2_SIZE = "L2_SIZE"
MAX_CORE_NUM = "MAX_CORE_NUM"
SHORT_SOC_VERSION = "SHORT_SOC_VERSION"
SMASK_SIZE = "SMASK_SIZE"
SOC_VERSION = "SOC_VERSION"
UB_BLOCK_SIZE = "ubblock_size"
UB_SIZE = "UB_SIZE"
UNZIP = "UNZIP"
VECTOR_CORE_CNT = "VECTOR_CORE_CNT"

scope_gm = "global"
scope_ubuf = "local.UB"
scope_cbuf = "local.L1"
scope_cbuf_fusion = "local.L1_Fusion"
scope_ubuf_fusion = "local.UB_Fusion"
scope_ca = "local.L0A"
scope_cb = "local.L0B"
scope_cc = "local.L0C"
scope_bt = "local.BT"
scope_fb = "local.FB"
scope_fb0, scope_fb1, scope_fb2, scope_fb3 = "local.FB0", "local.FB1", "local.FB2", "local.FB3"
scope_smask = "local.SMASK"
scope_reg = "local.REG"
scope_areg = "local.AREG"
scope_preg = "local.PREG"
scope_ureg = "local.UREG"
scope_vreg = "local.VREG"
scope_wreg = "local.WREG"
scope_aicpu = "local_aicpu"
dma_copy = "dma_copy"
dma_copy_global = "global"

VECTOR_INST_BLOCK_NUM = 8
VECTOR_INST_BLOCK_WIDTH = 256
VECTOR_INST_MAX_REPEAT_TIMES = 255
VECTOR_COPY_NBURST_LIMIT = 4096
VECTOR_SINGLE_BLOCK_WIDTH_FP16 = 16
ELEMENTS_VECTOR_OP_FP16 = 128
C0_SIZE = BLOCK_IN = BLOCK_OUT = BLOCK_REDUCE = 16
BLOCK_REDUCE_FP32 = 8
BLOCK_REDUCE_INT8 = 32
BLOCK_REDUCE_INT4 = 64
BLOCK_VECTOR = 1
INP_WIDTH = OUT_WIDTH = WGT_WIDTH = 16
GEMM_MODE, GEVM_MODE, CONV_MODE = 0, 1, 2
CUBE_MKN = {
    dtype: {"mac": [16, depth, 16]}
    for depth, dtypes in {
        8: ["float32"],
        16: ["float16", "bfloat16", "int16", "int32"],
        32: ["int8", "uint8"],
        64: ["int4"],
    }.items()
    for dtype in dtypes
}
