// Operators in the layout that msopgen makes.
#include "register/op_config_registry.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(float, rate);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(Outer)
TILING_DATA_FIELD_DEF(uint32_t, cores);
TILING_DATA_FIELD_DEF(int64_t, ub);
TILING_DATA_FIELD_DEF(bool, flag);
TILING_DATA_FIELD_DEF_ARR(int16_t, 3, dims);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Scale, Outer)
REGISTER_TILING_DATA_CLASS(Scale_2, Inner)

static ge::graphStatus TileScale(gert::TilingContext *context) {
  platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  gert::TilingData &raw = *context->GetRawTilingData();
  uint64_t ub;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
  int16_t dims[] = {7, 8, 9};
  Outer tiling;
  if (*context->GetAttrs()->GetBool(1)) tiling.SetDataPtr(raw.GetData());
  tiling.set_cores(platform.GetCoreNumAiv());
  tiling.set_ub(ub);
  tiling.set_flag(true);
  tiling.set_dims(dims);
  tiling.inner.set_rate(*context->GetAttrs()->GetFloat(0));
  tiling.SaveToBuffer(raw.GetData(), raw.GetCapacity());
  raw.SetDataSize(tiling.GetDataSize());
  context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus TileProduct(gert::TilingContext *context) {
  using namespace matmul_tiling;
  const gert::Shape &mnk = context->GetInputShape(0)->GetStorageShape();
  const DataType type = static_cast<DataType>(context->GetInputDesc(0)->GetDataType());
  MultiCoreMatmulTiling matmul((platform_ascendc::PlatformAscendC(context->GetPlatformInfo())));
  matmul.SetDim(6);
  matmul.SetAType(TPosition::GM, CubeFormat::ND, type);
  matmul.SetBType(TPosition::GM, CubeFormat::ND, type);
  matmul.SetShape(mnk[0], mnk[1], mnk[2]);
  matmul.SetFixSplit(*context->GetAttrs()->GetInt(0));
  TCubeTiling tiling;
  if (matmul.GetTiling(tiling) == -1) return ge::GRAPH_FAILED;
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), 2048);
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus TileSoftMax(gert::TilingContext *context) {
  const ge::Shape shape({10, 32});
  const uint32_t scratch = 3 * AscendC::GetSoftMaxMinTmpSize(shape, 2, false);
  SoftMaxTiling tiling;
  tiling.SetDataPtr(context->GetRawTilingData()->GetData());
  AscendC::SoftMaxTilingFunc(shape, 2, scratch, tiling);
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus SizeSoftMaxFamily(gert::TilingContext *context) {
  const ge::Shape shape({16, 1024});
  const uint32_t sizes[] = {
      AscendC::GetSoftMaxGradMinTmpSize(shape, 2, false, false),
      AscendC::GetSoftMaxGradMaxTmpSize(shape, 4, true, false),
      AscendC::GetSoftMaxFlashV2MinTmpSize(shape, 2, 4, true),
      AscendC::GetSoftMaxFlashV2MaxTmpSize(shape, 4, 4, true, true),
  };
  for (uint32_t size : sizes) context->GetRawTilingData()->Append(size);
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus TileMatrices(gert::TilingContext *context) {
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const ge::Shape shape({2, 10, 64, 64});
  optiling::TopkTiling top;
  ::RmsNormTiling rms;
  optiling::LayerNormTiling layer;
  uint32_t sorting, summing, least;
  AscendC::TopKTilingFunc(platform, 32, 4, 17, 2, true, AscendC::TOPK_NSMALL, true, top);
  AscendC::GetTopKMaxMinTmpSize(platform, 64, 4, false, false, AscendC::TOPK_NORMAL, true, 2,
                                sorting, least);
  AscendC::GetCumSumMaxMinTmpSize(ge::Shape({20, 16}), 2, true, false, summing, least);
  AscendC::GetRmsNormTilingInfo(ge::Shape({2, 10, 64}), ge::Shape({2, 10, 60}), 2048, 4, rms);
  AscendC::GetLayerNormNDTilingInfo(shape, 4096, 2, false, layer);
  for (uint32_t figure : {top.get_vreduceIdxMask1(), sorting, summing, rms.mainBsLength,
                          rms.tailBsLength, layer.get_loopRound(), layer.get_thirdTmpStartPos()}) {
    context->GetRawTilingData()->Append(figure);
  }
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus TileLayouts(gert::TilingContext *context) {
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const ge::Shape layers({2, 10, 64, 60}), rows({20, 60});
  optiling::DeepNormTiling deep;
  optiling::LayerNormSeparateTiling separate;
  optiling::LayerNormGradTiling gradient;
  optiling::PadTiling pad;
  optiling::ConfusionTransposeTiling turn;
  uint32_t converting, sorting, least;
  AscendC::GetDeepNormTilingInfo(layers, layers, 8192, 4, false, false, deep);
  AscendC::GetLayerNormNDTilingInfo(rows, 4096, 2, false, true, separate);
  AscendC::GetLayerNormGradNDTilingInfo(layers, 4096, 4, false, gradient);
  AscendC::PadTilingFunc(rows, rows, 2048, 2, pad);
  AscendC::GetTransposeTilingInfo(ge::Shape({1, 2, 60, 20}), 1536, 2, 1, turn);
  AscendC::GetTransDataMaxMinTmpSize(platform, ge::Shape({3, 20, 2, 3, 5}), {}, ge::DT_FLOAT16,
                                     {AscendC::DataFormat::NCDHW, AscendC::DataFormat::NDC1HWC0},
                                     converting, least);
  AscendC::GetSortMaxMinTmpSize(rows, ge::DT_FLOAT, ge::DT_UINT32, false, {}, sorting, least);
  for (uint32_t figure :
       {deep.get_bsCurLength(), separate.get_secondTmpStartPos(), gradient.get_x3TensorPos(),
        pad.get_widthFractalTailAlingned(), turn.get_param10(), converting, sorting}) {
    context->GetRawTilingData()->Append(figure);
  }
  return ge::GRAPH_SUCCESS;
}

IMPL_OP(Layouts).Tiling(TileLayouts);
IMPL_OP(Matrices).Tiling(TileMatrices);
IMPL_OP(SoftMaxFamily).Tiling(SizeSoftMaxFamily);
IMPL_OP(Product).Tiling(TileProduct);
IMPL_OP(SoftMax).Tiling(TileSoftMax);

}  // namespace optiling

namespace ops {

static ge::graphStatus NameOf(const ge::Operator &op, ge::AscendString &result) { return op.GetName(result); }

class Scale : public OpDef {
 public:
  explicit Scale(const char *name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_NCHW});
    Input("mask").ParamType(OPTIONAL).DataType({ge::DT_INT8, ge::DT_BOOL}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Output("y").Follow("x");
    Attr("rate").AttrType(OPTIONAL).Float(0.123456789f);
    Attr("in_place").AttrType(OPTIONAL).Bool(false);
    Attr("axes").AttrType(OPTIONAL).ListInt({1, 2});
    AICore().SetTiling(optiling::TileScale).SetCheckSupport(NameOf).AddConfig("ascend910b");

    OpAICoreConfig restated;
    restated.Input("mask").DataType({ge::DT_UINT8, ge::DT_UINT8});
    restated.Input("maks").DataType({ge::DT_INT8, ge::DT_INT8}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    restated.ExtendCfgInfo("jitCompile.flag", "static_false").ExtendCfgInfo("opFile.value", "other");
    AICore().AddConfig("ascend310b", restated);

    OpAICoreConfig uneven;
    uneven.Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    AICore().AddConfig("ascend910", uneven);
  }
};
OP_ADD(Scale);

static OpAICoreConfig Overlay() { return OpAICoreConfig("any").DynamicFormatFlag(false); }
REGISTER_OP_AICORE_CONFIG(Scale, ascend310p, Overlay);
REGISTER_OP_AICORE_CONFIG(Scale, ascend910b, Overlay);
REGISTER_OP_AICORE_CONFIG(Unknown, ascend910b, Overlay);

class Gather : public OpDef {
 public:
  explicit Gather(const char *name) : OpDef(name) {
    Input("x").DataTypeList({ge::DT_FLOAT16, ge::DT_FLOAT});
    Input("index").DataTypeList({ge::DT_INT32, ge::DT_INT64}).ValueDepend(REQUIRED);
    Input("fill").Scalar().To("x");
    Output("y").Follow("x", FollowType::DTYPE).InitValue(0);
    AICore().AddConfig("ascend910b");
  }
};
OP_ADD(Gather);

}  // namespace ops
