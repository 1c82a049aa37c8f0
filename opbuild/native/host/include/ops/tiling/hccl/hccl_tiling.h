// Host code includes this for other chips or for its log. Nothing in it is modelled.
#pragma once

namespace AscendC {}
