#pragma once

#include "atvoss/opbuild_names.h"
