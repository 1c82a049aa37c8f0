"""What each kind of AI Core can do, beyond its list of instructions.

Code asks for an ability by its name, and never compares an architecture. A kind of core that has
no row here is not simulated.
"""

from msgspec.structs import replace

from opbuild.model.record import Record

_MIB = 1 << 20


class AscendcAbilities(Record, frozen=True):
    """A core as Ascend C's compiler, kernel headers and PlatformAscendC see it."""

    # The values of __CCE_AICORE__ and __NPU_ARCH__, and the name in __DAV_<name>__.
    version: int
    npu_arch: int
    name: str
    atomic_dtypes: tuple[str, ...]
    atomic_max_and_min: bool = False
    # Whether SetAtomicType is the same instruction as SetAtomicAdd.
    atomic_type_starts_adding: bool = False
    sets_pad_value: bool = False
    pads_64_bit_elements: bool = False
    # Whether a sliced DataCopy is right for gaps in GM that are not whole blocks.
    slices_with_any_gap: bool = False
    event_ids: int = 8
    # Whether a new TPipe and InitSocState reset the mask. They always end the atomic mode.
    pipe_resets_mask: bool = False
    # PopStackBuffer leaves this much at the end of the UB, for a message to the cube core.
    message_bytes: int = 0
    # What the scalar unit's cache of global memory holds. 0 if a kernel has no call to flush it.
    data_cache_bytes: int = 32 << 10
    pipe_flushes_cache: bool = False
    # Whether it has DataSyncBarrier, and the DcciDst of DataCacheCleanAndInvalid.
    data_barrier: bool = False
    software_sync_all: bool = True
    scalar_cast: bool = False
    switches_saturation: bool = False
    # Whether CastDeq takes int32 too.
    dequantizes_int32: bool = False
    # Whether the headers drop a PipeBarrier on S or V, since these pipes keep their order.
    drops_barriers: bool = False
    gather_mask_instruction: str = "vreduce"
    # What WholeReduceMax and WholeReduceMin can write for each repeat.
    reduce_orders: tuple[str, ...] = ("ORDER_VALUE_INDEX",)
    # Whether all repeats of a reduction may write to one place.
    reduces_with_stride_0: bool = True
    # Whether the count form of ReduceSum is one instruction, which adds into a register.
    accumulates_sums: bool = False
    # Whether the library builds Brcb from other instructions, which use the end of the UB.
    builds_brcb: bool = False
    # Whether Transpose turns NCHW into NHWC and back, and whether it needs its scratch tensor.
    transposes_channels: bool = False
    transpose_uses_scratch: bool = False
    # Whether Sort works on pairs of a score and an index, rather than on proposals.
    sorts_pairs: bool = False
    # Whether modes 1 and 2 of Select use the end of the UB.
    select_uses_scratch: bool = False
    # Whether the vendor's library compares tensors without leaving counter mode first.
    compares_in_counter_mode: bool = True
    # Whether And and Or with a count take 32-bit integers.
    bitwise_32_bit: bool = False
    # Calls are made of register instructions, which take more dtypes and any count.
    register_instructions: bool = False
    extra_vector_cores: bool = False
    # Of the modelled calls of the vendor's library, the core has only these, or all but those.
    library_calls: tuple[str, ...] | None = None
    library_lacks: tuple[str, ...] = ()
    # Whether Broadcast along axis 1 repeats the source as rows, and then transposes them.
    broadcasts_by_transposing: bool = False
    # The values of TOTAL_VEC_LOCAL_SIZE and TMP_UB_OFFSET.
    vector_local_bytes: int = 248 << 10
    temporary_ub_offset: int = 248 << 10
    # The start of the workspace belongs to the vendor's library. The kernel headers skip the
    # first figure, and GetLibApiWorkSpaceSize answers the second.
    reserved_workspace_bytes: int = 2 * _MIB
    library_workspace_bytes: int = 2 * _MIB
    group_workspace_bytes: int | None = None
    # PlatformAscendC keeps this much of the UB and of L1 back, for cube and vector cores to talk.
    reserved_local_bytes: int = 0


class Abilities(Record, frozen=True):
    # What the row follows. Files are those of CANN 8.1.RC1.
    source: str
    # None where Ascend C is not modelled.
    ascendc: AscendcAbilities | None

    # The scalar unit.
    scalar_reads_gm: bool
    scalar_writes_gm: bool
    # Whether the rounding away-zero moves every fraction outward, and not only ties.
    scalar_rounds_outward: bool

    # The vector unit.
    # Whether float16 always stops at its largest value, with no mode that gives infinity.
    saturates: bool
    # Where it departs from IEEE 754. The vendor lists these for Ascend910B and 910_93 only.
    not_equal_skips_nan: bool
    rounding_drops_sign_of_zero: bool
    counter_mask: bool
    select_modes_1_and_2: bool
    vci: bool
    vector_dup_8_bit: bool
    int64_arithmetic: bool
    masked_float32: bool
    col2img: bool
    extracts_scores: bool
    rpn_offset: bool
    # Whether a whole reduction adds the sums of its repeats one by one, rather than as a tree.
    sums_repeats_in_order: bool
    reduce_add_uses_work_tensor: bool
    high_precision_uses_work_tensor: bool
    float32_vrec_uses_work_tensor: bool
    # How often the DSL refines the estimate of a reciprocal in high precision.
    reciprocal_newton_steps: int

    # The cube unit, and the paths around it.
    cube_float32_and_bfloat16: bool
    mmad_bias: bool
    load2d_dst_gap: bool
    load3d_v1: bool
    load3d_v2: bool
    padding_with_matrix: bool
    l0c_to_ub: bool
    l1_to_gm: bool
    fixpipe_to_ub: bool
    fixpipe_adds: bool
    # Whether it takes a float32 scale for each column, rather than a float16 one for each lane.
    fixpipe_scales_columns: bool


_ASCEND_910 = Abilities(
    source="TIK's checks for Ascend910, and the Ascend C headers in dav_c100",
    ascendc=AscendcAbilities(
        100,
        1001,
        "C100",
        ("float32",),
        event_ids=4,
        data_cache_bytes=0,
        reduces_with_stride_0=False,
        library_calls=("Arange", "Sigmoid", "Silu", "Swish"),
    ),
    scalar_reads_gm=False,
    scalar_writes_gm=False,
    scalar_rounds_outward=True,
    saturates=True,
    not_equal_skips_nan=False,
    rounding_drops_sign_of_zero=False,
    counter_mask=False,
    select_modes_1_and_2=False,
    vci=False,
    vector_dup_8_bit=False,
    int64_arithmetic=True,
    masked_float32=True,
    col2img=True,
    extracts_scores=True,
    rpn_offset=True,
    sums_repeats_in_order=False,
    reduce_add_uses_work_tensor=True,
    high_precision_uses_work_tensor=True,
    float32_vrec_uses_work_tensor=True,
    reciprocal_newton_steps=2,
    cube_float32_and_bfloat16=False,
    mmad_bias=False,
    load2d_dst_gap=False,
    load3d_v1=True,
    load3d_v2=False,
    padding_with_matrix=True,
    l0c_to_ub=True,
    l1_to_gm=False,
    fixpipe_to_ub=False,
    fixpipe_adds=True,
    fixpipe_scales_columns=False,
)
_ASCEND_310 = replace(
    _ASCEND_910,
    source="TIK's checks for Ascend310; Ascend C as on Ascend910",
    masked_float32=False,
    reciprocal_newton_steps=1,
    col2img=False,
    extracts_scores=False,
    rpn_offset=False,
)
_ASCEND_310P = replace(
    _ASCEND_910,
    source="TIK's checks for Ascend310P, and the Ascend C headers in dav_m200",
    ascendc=AscendcAbilities(
        200,
        2002,
        "M200",
        ("float16", "float32", "int16"),
        atomic_type_starts_adding=True,
        reduce_orders=("ORDER_VALUE_INDEX", "ORDER_INDEX_VALUE"),
        builds_brcb=True,
        compares_in_counter_mode=False,
        transposes_channels=True,
        select_uses_scratch=True,
        extra_vector_cores=True,
        pipe_flushes_cache=True,
        scalar_cast=True,
        library_lacks=("InitOutput", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum"),
        broadcasts_by_transposing=True,
    ),
    scalar_reads_gm=True,
    scalar_rounds_outward=False,
    counter_mask=True,
    select_modes_1_and_2=True,
    vci=True,
    float32_vrec_uses_work_tensor=False,
    load2d_dst_gap=True,
    load3d_v2=True,
)
_HI3796_ES = replace(
    _ASCEND_310P,
    source="taken from Ascend310P, whose core has the same version",
    col2img=False,
)
_HI3796_CS = replace(
    _HI3796_ES,
    source="TIK's checks for Hi3796CV300CS; the rest as on Ascend310P",
    ascendc=None,
    high_precision_uses_work_tensor=False,
)
_BS9SX1A = replace(
    _ASCEND_310P,
    source="taken from Ascend310P, the nearest core that TIK documents",
    ascendc=None,
    col2img=False,
    float32_vrec_uses_work_tensor=True,
)
_ASCEND_910B = replace(
    _ASCEND_310P,
    source="TIK's checks for Ascend910B, and the Ascend C headers in dav_c220",
    ascendc=AscendcAbilities(
        220,
        2201,
        "C220_VEC",
        ("float16", "bfloat16", "float32", "int8", "int16", "int32"),
        atomic_max_and_min=True,
        sets_pad_value=True,
        pads_64_bit_elements=True,
        slices_with_any_gap=True,
        gather_mask_instruction="vreducev2",
        reduce_orders=(
            "ORDER_VALUE_INDEX",
            "ORDER_INDEX_VALUE",
            "ORDER_ONLY_VALUE",
            "ORDER_ONLY_INDEX",
        ),
        accumulates_sums=True,
        bitwise_32_bit=True,
        dequantizes_int32=True,
        switches_saturation=True,
        transposes_channels=True,
        transpose_uses_scratch=True,
        sorts_pairs=True,
        select_uses_scratch=True,
        vector_local_bytes=184 << 10,
        temporary_ub_offset=184 << 10,
        reserved_workspace_bytes=16 * _MIB,
        library_workspace_bytes=16 * _MIB,
        group_workspace_bytes=_MIB,
        reserved_local_bytes=256,
        pipe_resets_mask=True,
        message_bytes=128,
        scalar_cast=True,
        data_barrier=True,
    ),
    scalar_writes_gm=True,
    scalar_rounds_outward=True,
    saturates=False,
    not_equal_skips_nan=True,
    rounding_drops_sign_of_zero=True,
    vci=False,
    col2img=False,
    sums_repeats_in_order=True,
    float32_vrec_uses_work_tensor=True,
    cube_float32_and_bfloat16=True,
    mmad_bias=True,
    load3d_v1=False,
    padding_with_matrix=False,
    l0c_to_ub=False,
    l1_to_gm=True,
    fixpipe_adds=False,
    fixpipe_scales_columns=True,
)
_ASCEND_310B = replace(
    _ASCEND_910B,
    source="TIK's checks for Ascend310B, and the Ascend C headers in dav_m300",
    ascendc=AscendcAbilities(
        300,
        3002,
        "M300",
        ("float16", "float32", "int16", "int32"),
        gather_mask_instruction="vreducev2",
        reduce_orders=("ORDER_VALUE_INDEX", "ORDER_ONLY_VALUE"),
        sorts_pairs=True,
        register_instructions=True,
        data_barrier=True,
        software_sync_all=False,
        drops_barriers=True,
        library_calls=("Floor", "SoftMax", "Xor"),
        vector_local_bytes=184 << 10,
        reserved_workspace_bytes=16 * _MIB,
    ),
    scalar_rounds_outward=False,
    saturates=True,
    not_equal_skips_nan=False,
    rounding_drops_sign_of_zero=False,
    vci=True,
    vector_dup_8_bit=True,
    int64_arithmetic=False,
    rpn_offset=False,
    sums_repeats_in_order=False,
    reduce_add_uses_work_tensor=False,
    high_precision_uses_work_tensor=False,
    reciprocal_newton_steps=1,
    fixpipe_to_ub=True,
)
_ASCEND_031 = replace(
    _ASCEND_310B,
    source="taken from Ascend310B, whose core has the same version",
    rpn_offset=True,
    reciprocal_newton_steps=2,
)
_AFTER_310B = replace(
    _ASCEND_031,
    source="taken from Ascend310B, the nearest core that TIK documents",
    ascendc=None,
    saturates=False,
)

# By `AIC_version` in the vendor's platform_config files.
ABILITIES = {
    "AIC-M-100": _ASCEND_310,
    "AIC-C-100": _ASCEND_910,
    "AIC-M-200": _ASCEND_310P,
    "AIC-L-200": _HI3796_ES,
    "AIC-L-202": _HI3796_CS,
    "AIC-M-210": _BS9SX1A,
    "AIC-C-220": _ASCEND_910B,
    "AIC-M-300": _ASCEND_310B,
    "AIC-T-300": _ASCEND_031,
    "AIC-M-310": _AFTER_310B,
    "AIC-N-350": _AFTER_310B,
}
