// Fails a transfer to or from a file on request, whether the library or MPI-IO makes it.
#pragma once

#include <cstddef>

namespace support {

/// Makes a read, write or sync of a regular file fail with EIO, after `spared` more have succeeded.
void fail_transfer(std::size_t spared);

/// Whether that has happened. If not, it no longer will.
bool transfer_failed();

}  // namespace support
