// A file that takes the place of an older one only once it is whole.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include <lacuna/io/endpoint.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Writes to a hidden file beside the target, which `finish` renames and the destructor otherwise removes.
/// A symbolic link is followed and stays a link. Devices, pipes and /dev/stdout are written directly.
class atomic_file {
 public:
  explicit atomic_file(const std::filesystem::path& path) : name_(path.string()), target_(path) {
    struct stat old {};
    const bool exists = stat(path.c_str(), &old) == 0;
    require(exists || (errno == ENOENT && path.has_filename()), "write");
    if (const int open_already = follow_links(); open_already >= 0) {
      // What the program has printed comes first.
      std::fflush(stdout);
      // Sharing the descriptor keeps the position and the append mode that the shell gave it.
      require(file_.adopt(fcntl(open_already, F_DUPFD_CLOEXEC, 0)), "write");
    } else if (exists && !S_ISREG(old.st_mode)) {
      require(file_.adopt(open(path.c_str(), O_WRONLY | O_CLOEXEC)), "write");
    } else {
      require(!exists || access(path.c_str(), W_OK) == 0, "write");
      replaces_ = exists;
      create_draft(exists ? old.st_mode & permissions : everyone_reads_and_writes);
      if (exists) inherit(old);
    }
  }
  atomic_file(const atomic_file&) = delete;
  atomic_file& operator=(const atomic_file&) = delete;
  ~atomic_file() {
    if (!draft_.empty()) unlink(draft_.c_str());
  }

  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::ptrdiff_t count = ::write(file_.get(), bytes.data(), bytes.size());
      require(count >= 0 || errno == EINTR, "write");
      if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    }
  }

  /// The hidden file, for other processes to write to as well. Empty if the target is written directly.
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  [[nodiscard]] bool replaces() const { return replaces_; }

  /// Ends the writing, so that several files can all be whole before the first takes its place.
  void seal() {
    // Without the sync, a power cut could keep the rename but not the data, and so lose both versions.
    require((!replaces_ || file_.get() < 0 || fsync(file_.get()) == 0) && file_.close(), "write");
  }

  void finish() {
    seal();
    require(draft_.empty() || std::rename(draft_.c_str(), target_.c_str()) == 0, "replace");
    draft_.clear();
  }

 private:
  static constexpr mode_t permissions = 0777;
  static constexpr mode_t everyone_reads_and_writes = 0666;  // before the umask

  void require(bool succeeded, std::string_view action) const {
    if (!succeeded) fail_system(name_, action, errno);
  }

  /// Moves the target to the end of its links. Returns N if they lead through /dev/fd/N, and -1 otherwise.
  int follow_links() {
    for (std::error_code no_link;;) {
      int number = -1;
      if (std::filesystem::equivalent(target_.parent_path(), "/dev/fd", no_link)) {
        const std::string digits = target_.filename().string();
        std::from_chars(digits.data(), digits.data() + digits.size(), number);
      }
      const std::filesystem::path next = std::filesystem::read_symlink(target_, no_link);
      if (number >= 0 || no_link) return number;
      target_ = target_.parent_path() / next;
    }
  }

  void create_draft(mode_t mode) {
    static std::atomic<std::size_t> drafts = 0;
    do {
      draft_ = target_.parent_path() / text(".lacuna-", getpid(), "-", drafts++, ".tmp");
    } while (!file_.adopt(open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) &&
             errno == EEXIST);
    require(file_.get() >= 0, "write");
  }

  /// As far as the user's rights and the file system allow.
  void inherit(const struct stat& old) const {
    [[maybe_unused]] const int refused =
        fchown(file_.get(), geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
    fchmod(file_.get(), old.st_mode & permissions);
  }

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  descriptor file_;
  bool replaces_ = false;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
