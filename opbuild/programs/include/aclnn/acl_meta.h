// The arguments of aclnn functions.
#pragma once

#include "acl/acl.h"

typedef int32_t aclnnStatus;
static const aclnnStatus OK = 0;

typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclTensor aclTensor;
typedef struct aclTensorList aclTensorList;
typedef struct aclScalar aclScalar;
typedef struct aclScalarList aclScalarList;
typedef struct aclIntArray aclIntArray;
typedef struct aclFloatArray aclFloatArray;
typedef struct aclBoolArray aclBoolArray;

extern "C" {

aclTensor *aclCreateTensor(const int64_t *dims, uint64_t rank, aclDataType dtype,
                           const int64_t *strides, int64_t offset, aclFormat format,
                           const int64_t *stored_dims, uint64_t stored_rank, void *address);
aclTensorList *aclCreateTensorList(const aclTensor *const *tensors, uint64_t count);
aclScalar *aclCreateScalar(void *value, aclDataType dtype);
aclScalarList *aclCreateScalarList(const aclScalar *const *scalars, uint64_t count);
aclIntArray *aclCreateIntArray(const int64_t *values, uint64_t count);
aclFloatArray *aclCreateFloatArray(const float *values, uint64_t count);
aclBoolArray *aclCreateBoolArray(const bool *values, uint64_t count);

aclnnStatus aclDestroyTensor(const aclTensor *tensor);
aclnnStatus aclDestroyTensorList(const aclTensorList *list);
aclnnStatus aclDestroyScalar(const aclScalar *scalar);
aclnnStatus aclDestroyScalarList(const aclScalarList *list);
aclnnStatus aclDestroyIntArray(const aclIntArray *array);
aclnnStatus aclDestroyFloatArray(const aclFloatArray *array);
aclnnStatus aclDestroyBoolArray(const aclBoolArray *array);

aclnnStatus aclnnInit(const char *config_path);
aclnnStatus aclnnFinalize();

}  // extern "C"
