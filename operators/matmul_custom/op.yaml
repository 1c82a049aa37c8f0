# yaml-language-server: $schema=../../schemas/op.schema.json
op: MatmulCustom
doc: Multiplies a by b on the cube unit. Sums are kept in float32 and rounded once.

inputs:
  a: {dtype: float16, format: FRACTAL_NZ, shape: [M, K]}
  b: {dtype: float16, format: FRACTAL_NZ, shape: [K, N]}
outputs:
  c: {dtype: float16, format: FRACTAL_NZ, shape: [M, N]}

verify:
  - check: a.size > 0 and b.size > 0
    message: the matrices must not be empty
  - check: max(M, K) <= 65536
    message: a column of fractals must fit the stride of a move
  - check: max(a.size, b.size, M * N) <= 1073741824
    message: offsets must fit int32

kernel:
  mode: tik
  file: matmul_custom.py

# Not shipped: CANN would give it every node of the type, even those that it refuses.
plugins:
  onnx: {op: MatMul, ship: false}
