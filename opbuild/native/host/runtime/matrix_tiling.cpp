// Working space and tiling for the library's calls on matrices.
#include "matrix_tiling/elements.cpp"
#include "matrix_tiling/layouts.cpp"
#include "matrix_tiling/norm_gradients.cpp"
#include "matrix_tiling/norms.cpp"
#include "matrix_tiling/order.cpp"
