#include "storage_in.hpp"

namespace cli {

template storage<double> storage_in<double>();
template storage<double> storage_in<lc::mixed<float, double>>();
template storage<double> storage_in<lc::mixed<lc::half, double>>();
template storage<double> storage_in<lc::mixed<lc::bfloat16, double>>();

}  // namespace cli
