// The Matmul object. It keeps its operands and sizes, and asks the simulator for each block.
// matmul_names.h shows these names to a kernel.
#pragma once

namespace AscendC::opbuild_matmul {

enum class LayoutMode { NONE };

template <TPosition kPosition, CubeFormat kFormat, typename Element, bool kTransposed = false,
          LayoutMode = LayoutMode::NONE, bool = false>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = kPosition;
  static constexpr CubeFormat format = kFormat;
  static constexpr bool isTrans = kTransposed;
};

// A configuration chooses how data travels, and leaves the result as it is.
struct MatmulConfig {};
template <typename... Options>
constexpr MatmulConfig GetNormalConfig(Options...) {
  return {};
}
template <typename... Options>
constexpr MatmulConfig GetMDLConfig(Options...) {
  return {};
}
inline constexpr MatmulConfig CFG_NORM, CFG_MDL;

template <typename A, typename B, typename C, typename Bias = C, const auto &kConfig = CFG_NORM>
class Matmul {
  static_assert(opbuild::kStatedFor<opbuild::kHasMatmul, A>);

 public:
  void Init(const TCubeTiling *tiling, TPipe * = nullptr) {
    tiling_ = *tiling;
    SetOrgShape(tiling->M, tiling->N, tiling->Ka, tiling->Kb);
    SetSingleShape(tiling->singleCoreM, tiling->singleCoreN, tiling->singleCoreK);
  }
  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
    tiling_.M = m;
    tiling_.N = n;
    tiling_.Ka = ka;
    tiling_.Kb = kb;
    c_pitch_ = kc != 0 ? kc : n;
  }
  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1) {
    if (m != -1) tiling_.singleCoreM = m;
    if (n != -1) tiling_.singleCoreN = n;
    if (k != -1) tiling_.singleCoreK = k;
    End();
  }

  void SetTensorA(const GlobalTensor<typename A::T> &a, bool transposed = false) {
    a_ = a;
    a_transposed_ = transposed;
    End();
  }
  void SetTensorB(const GlobalTensor<typename B::T> &b, bool transposed = false) {
    b_ = b;
    b_transposed_ = transposed;
    End();
  }
  void SetBias(const GlobalTensor<typename Bias::T> &bias) {
    bias_ = bias;
    has_bias_ = true;
  }
  void SetTensorA(const LocalTensor<typename A::T> &, bool = false) { RefuseLocal(OPBUILD_CALLER); }
  void SetTensorB(const LocalTensor<typename B::T> &, bool = false) { RefuseLocal(OPBUILD_CALLER); }
  void SetBias(const LocalTensor<typename Bias::T> &) { RefuseLocal(OPBUILD_CALLER); }
  void DisableBias() { has_bias_ = false; }
  void ClearBias() { DisableBias(); }

  template <bool kSync = true>
  bool Iterate(bool partial_sum = false) {
    if (partial_sum) opbuild::RefuseMatmul(OPBUILD_CALLER, MatmulRefusal::PARTIAL_SUM);
    if (tiling_.baseM <= 0) opbuild::RefuseMatmul(OPBUILD_CALLER, MatmulRefusal::NO_TILING);
    return ++block_ < RowBlocks() * ColumnBlocks();
  }
  template <bool kSync = true, typename Tensor>
  void GetTensorC(const Tensor &c, uint8_t atomic = 0, bool sequential = false) {
    if (block_ < 0 || block_ >= RowBlocks() * ColumnBlocks()) {
      opbuild::RefuseMatmul(OPBUILD_CALLER, MatmulRefusal::NOT_ITERATED);
    }
    const bool by_column = tiling_.iterateOrder == 0;
    const int64_t row =
        tiling_.baseM * (by_column ? block_ % RowBlocks() : block_ / ColumnBlocks());
    const int64_t column =
        tiling_.baseN * (by_column ? block_ / RowBlocks() : block_ % ColumnBlocks());
    const int64_t rows = AscendC::Std::min(tiling_.baseM, tiling_.singleCoreM - row);
    const int64_t columns = AscendC::Std::min(tiling_.baseN, tiling_.singleCoreN - column);
    Multiply(OPBUILD_CALLER, c, row, column, rows, columns, atomic, sequential);
  }
  template <bool kSync = true, typename Tensor>
  void IterateAll(const Tensor &c, uint8_t atomic = 0, bool sequential = false, bool = false) {
    const bool is_one_block = tiling_.baseN >= tiling_.singleCoreN;
    if (sequential && !is_one_block) {
      opbuild::RefuseMatmul(OPBUILD_CALLER, MatmulRefusal::SCATTERED);
    }
    Multiply(OPBUILD_CALLER, c, 0, 0, tiling_.singleCoreM, tiling_.singleCoreN, atomic, sequential);
  }
  void WaitIterateAll() {}
  void End() { block_ = -1; }

  void SetLocalWorkspace(const LocalTensor<uint8_t> &) {}
  template <typename... Workspace>
  void SetWorkspace(Workspace...) {}
  void SetSubBlockIdx(uint8_t) {}

 private:
  int64_t RowBlocks() const { return CeilDivision(tiling_.singleCoreM, tiling_.baseM); }
  int64_t ColumnBlocks() const { return CeilDivision(tiling_.singleCoreN, tiling_.baseN); }
  void RefuseLocal(const void *caller) {
    opbuild::RefuseMatmul(caller, MatmulRefusal::LOCAL_INPUT);
  }

  template <typename Tensor>
  void Multiply(const void *caller, const Tensor &c, int64_t row, int64_t column, int64_t rows,
                int64_t columns, uint8_t atomic, bool sequential) {
    constexpr CubeFormat kPlain = CubeFormat::ND;
    if (A::format != kPlain || B::format != kPlain || C::format != kPlain) {
      opbuild::RefuseMatmul(caller, MatmulRefusal::FORMAT);
    }
    if (C::pos != TPosition::GM && !sequential) {
      opbuild::RefuseMatmul(caller, MatmulRefusal::SCATTERED);
    }
    MatmulBlock block(rows);
    block.depth = tiling_.singleCoreK;
    block.columns = columns;
    block.a[a_transposed_] = a_transposed_ ? tiling_.M : tiling_.Ka;
    block.b[b_transposed_] = b_transposed_ ? tiling_.Kb : tiling_.N;
    block.c[0] = sequential ? columns : c_pitch_;
    block.a[!a_transposed_] = block.b[!b_transposed_] = block.c[1] = 1;
    block.has_bias = has_bias_;
    block.atomic = atomic;
    opbuild::Multiply(caller, c[sequential ? 0 : row * c_pitch_ + column], a_[row * block.a[0]],
                      b_[column * block.b[1]], bias_[column], block);
  }

  TCubeTiling tiling_;
  GlobalTensor<typename A::T> a_;
  GlobalTensor<typename B::T> b_;
  GlobalTensor<typename Bias::T> bias_;
  int64_t c_pitch_ = 0;
  int64_t block_ = -1;
  bool a_transposed_ = false;
  bool b_transposed_ = false;
  bool has_bias_ = false;
};

}  // namespace AscendC::opbuild_matmul

namespace opbuild {

// Each object may be followed by its tiling.
inline void RegisterMatmuls() {}

template <typename Object, typename... Rest>
void RegisterMatmuls(Object &, Rest &&...rest);

template <typename Object, typename Tiling, typename... Rest>
void RegisterMatmuls(Object &object, Tiling *tiling, Rest &&...rest) {
  static_assert(kStatedFor<kRegistersMatmul, Object>);
  if (tiling != nullptr) object.Init(tiling);
  RegisterMatmuls(rest...);
}

template <typename Object, typename... Rest>
void RegisterMatmuls(Object &, Rest &&...rest) {
  static_assert(kStatedFor<kRegistersMatmul, Object>);
  RegisterMatmuls(rest...);
}

}  // namespace opbuild
