"""Small vendor projects, and ways to import them."""

from opbuild.importers.importing import import_source
from opbuild.spec import load_project
from tests.projects import KERNEL as KERNEL_TEMPLATE
from tests.projects import write_files

INI = """\
[ScaleOp]
input0.name=x
input0.dtype=float16,float16,float,float
input0.format=ND,NCHW,ND,NCHW
input0.shape=all
input0.paramType=required
output0.name=y
output0.dtype=float16,float16,float,float
output0.format=ND,NCHW,ND,NCHW
output0.shape=all
output0.paramType=required
attr.list=factor
attr_factor.type=float
attr_factor.value=all
attr_factor.paramType=optional
attr_factor.defaultValue=2
opFile.value=scale_op
opInterface.value=scale_op
"""

KERNEL = KERNEL_TEMPLATE.format(name="scale_op")

HEADER = """\
#include "graph/operator_reg.h"
namespace ge {
REG_OP(ScaleOp)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))  // any shape
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(factor, Float, 2.0f)
    .OP_END_FACTORY_REG(ScaleOp)
}
"""

INFER = """\
#include "scale_op.h"
namespace ge {
IMPLEMT_COMMON_INFERFUNC(Infer) { return op.UpdateOutputDesc("y", op.GetInputDescByName("x")); }
COMMON_INFER_FUNC_REG(ScaleOp, Infer);
}
"""

PLUGIN = """\
#include "register/register.h"
namespace domi {
// Maps the TensorFlow operator.
REGISTER_CUSTOM_OP("ScaleOp")
    .FrameworkType(TENSORFLOW)
    .OriginOpType("Scale")
    .ParseParamsByOperatorFn(AutoMappingByOpFn);
}  // namespace domi
"""

INI_FILE = "tbe/op_info_cfg/ai_core/ascend910b/scale_op.ini"
TBE_PROJECT = {
    INI_FILE: INI,
    "tbe/impl/scale_op.py": KERNEL,
    "op_proto/scale_op.h": HEADER,
    "op_proto/scale_op.cc": INFER,
}


OP_DEF = """\
#include "register/op_def_registry.h"
ge::graphStatus Tile(gert::TilingContext *context);
namespace ops {
class Scale2D : public OpDef {
 public:
  explicit Scale2D(const char *name) : OpDef(name) {
    const std::vector<ge::DataType> dtypes = {ge::DT_FLOAT16, ge::DT_FLOAT};
    this->Input("x").DataType(dtypes).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    this->Output("y").Follow("x");
    this->Attr("factor").AttrType(OPTIONAL).Float(0.1f);
    this->AICore().SetTiling(Tile);
    this->AICore().AddConfig("ascend910b");
    OpAICoreConfig narrow;
    narrow.Input("x").DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    this->AICore().AddConfig("ascend310p", narrow);
  }
};
OP_ADD(Scale2D);
}
"""

ASCENDC_PROJECT = {
    "scale/op_host/scale_def.cpp": OP_DEF,
    "scale/op_host/tiling.cpp": """\
        #include "register/op_def_registry.h"
        #include "../op_kernel/data.h"
        ge::graphStatus Tile(gert::TilingContext *) { return 0; }
        """,
    "scale/op_host/aclnn_scale.cpp": '#include "opdev/op_executor.h"',
    "scale/op_kernel/data.h": "",
    "scale/op_kernel/scale2_d.cpp": """\
        #include "data.h"
        extern "C" __global__ __aicore__ void scale2_d(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {}
        """,
    "scale/autogen/aic-ascend910b-ops-info.ini": """\
        [Stale]
        input0.name=x
        """,
}


def renamed(files, op_type, name):
    def rename(text):
        return text.replace("ScaleOp", op_type).replace("scale_op", name)

    return {rename(path): rename(text) for path, text in files.items()}


class Imported:
    """The project that `files` give. It must load without a mistake."""

    def __init__(self, folder, files, **options):
        self.root = folder / "project"
        self.result = import_source(write_files(folder / "source", files), self.root, **options)
        self.project = load_project(self.root)
        self.operators = {operator.type: operator for operator in self.project.operators}

    def spec(self, name="scale_op"):
        """op.yaml without its schema hint."""
        return (self.root / "operators" / name / "op.yaml").read_text().partition("\n")[2]

    def entry(self, soc, op_type="ScaleOp"):
        return self.operators[op_type].config_for(soc).entry
