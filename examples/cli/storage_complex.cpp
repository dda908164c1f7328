#include "storage_in.hpp"

namespace cli {

template storage<complex> storage_in<complex>();
template storage<complex> storage_in<lc::mixed<float, complex>>();

}  // namespace cli
