#include "stress/faulty_disk.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>

namespace {

std::atomic<std::ptrdiff_t> until_failure = PTRDIFF_MAX;

long transfer(long call, int file, auto... rest) {
  struct stat status {};
  const bool is_ours = file > STDERR_FILENO && fstat(file, &status) == 0 && S_ISREG(status.st_mode);
  if (!is_ours || until_failure-- != 0) return syscall(call, file, rest...);
  errno = EIO;
  return -1;
}

}  // namespace

void support::fail_transfer(std::size_t spared) {
  until_failure = static_cast<std::ptrdiff_t>(spared);
}

bool support::transfer_failed() {
  return until_failure.exchange(PTRDIFF_MAX) < 0;
}

// These take the place of the C library's functions. Its headers rename some, so each gives its symbol.
extern "C" {
long faulty_read(int file, void* to, std::size_t size) asm("read");
long faulty_write(int file, const void* from, std::size_t size) asm("write");
long faulty_pread(int file, void* to, std::size_t size, off_t at) asm("pread");
long faulty_pwrite(int file, const void* from, std::size_t size, off_t at) asm("pwrite");
int faulty_fsync(int file) asm("fsync");
[[gnu::alias("pread")]] decltype(faulty_pread) faulty_pread64 asm("pread64");
[[gnu::alias("pwrite")]] decltype(faulty_pwrite) faulty_pwrite64 asm("pwrite64");

long faulty_read(int file, void* to, std::size_t size) {
  return transfer(SYS_read, file, to, size);
}
long faulty_write(int file, const void* from, std::size_t size) {
  return transfer(SYS_write, file, from, size);
}
long faulty_pread(int file, void* to, std::size_t size, off_t at) {
  return transfer(SYS_pread64, file, to, size, at);
}
long faulty_pwrite(int file, const void* from, std::size_t size, off_t at) {
  return transfer(SYS_pwrite64, file, from, size, at);
}
int faulty_fsync(int file) {
  return static_cast<int>(transfer(SYS_fsync, file));
}
}
