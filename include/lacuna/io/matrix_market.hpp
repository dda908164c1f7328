// Matrix Market files: all readers and writers.
#pragma once

#include <lacuna/io/matrix_market_read.hpp>
#include <lacuna/io/matrix_market_write.hpp>
