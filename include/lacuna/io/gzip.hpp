// gzip (RFC 1952) through zlib. The only header that depends on LACUNA_WITH_ZLIB.
#pragma once

#include <cstdint>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include <lacuna/core/buffer.hpp>
#include <lacuna/core/function_ref.hpp>

#if LACUNA_WITH_ZLIB
#include <zlib.h>
#endif

namespace lacuna::inline LACUNA_ABI::detail {

inline constexpr std::string_view gzip_magic = "\x1f\x8b";

/// Part of a gzip file. Parts are compressed apart, on any thread, and then joined into one member.
struct gzip_piece {
  buffer<char> bytes;
  std::size_t checksum = 0;
  std::size_t length = 0;  // before compression
};

#if LACUNA_WITH_ZLIB

/// Expands gzip members that follow one another.
class gzip_decoder {
 public:
  /// `start` holds the bytes that were read to recognise the format.
  gzip_decoder(std::string name, std::string_view start) : name_(std::move(name)), input_(1U << 16U) {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
    offer(start.copy(input_.data(), input_.size()));
  }
  gzip_decoder(const gzip_decoder&) = delete;
  gzip_decoder& operator=(const gzip_decoder&) = delete;
  ~gzip_decoder() { inflateEnd(&stream_); }

  /// Fills `out`, or its start at the end of the data, from the compressed bytes that `more` reads.
  std::size_t read(std::span<char> out, function_ref<std::size_t(std::span<char>)> more) {
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    while (stream_.avail_out != 0) {
      if (stream_.avail_in == 0) offer(more(input_));
      if (stream_.avail_in == 0 && !in_member_) break;
      if (in_member_ || *stream_.next_in != 0) {
        expand();
      } else {  // archivers may pad the last member with zeros
        ++stream_.next_in;
        --stream_.avail_in;
      }
    }
    return out.size() - stream_.avail_out;
  }

 private:
  void offer(std::size_t count) {
    stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_.avail_in = static_cast<uInt>(count);
  }

  void expand() {
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) fail<file_error>(name_, ": the gzip stream is cut off before its end");
    if (status != Z_OK && status != Z_STREAM_END) {
      fail<file_error>(
          name_, ": the gzip stream is damaged: ", stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    in_member_ = status == Z_OK;
    if (!in_member_) inflateReset(&stream_);
  }

  std::string name_;
  buffer<char> input_;
  z_stream stream_{};
  bool in_member_ = true;
};

/// Writes one gzip member as `header()`, the bytes of each piece given to `append`, and `trailer()`.
class gzip_encoder {
 public:
  explicit gzip_encoder(std::string_view /*name*/) {}

  /// Deflate, with no name and no time stamp.
  static std::string header() { return {"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10}; }

  static void compress(std::string_view plain, gzip_piece& piece) {
    constexpr int level = 4;  // on lines of digits, higher levels take far longer for a few percent
    constexpr std::size_t flush_bytes = 64;
    piece.bytes.resize(compressBound(plain.size()) + flush_bytes);
    z_stream stream{};
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(plain.data()));  // NOLINT(*-const-cast)
    stream.avail_in = static_cast<uInt>(plain.size());
    stream.next_out = reinterpret_cast<Bytef*>(piece.bytes.data());
    stream.avail_out = static_cast<uInt>(piece.bytes.size());
    piece.checksum = crc32(0, stream.next_in, stream.avail_in);
    piece.length = plain.size();
    deflate(&stream, Z_SYNC_FLUSH);  // ends on a whole byte, and leaves the stream open for the next piece
    piece.bytes.resize(stream.total_out);
    deflateEnd(&stream);
  }

  void append(const gzip_piece& piece) {
    checksum_ = crc32_combine(checksum_, piece.checksum, static_cast<z_off_t>(piece.length));
    length_ += piece.length;
  }

  /// An empty final block, then the checksum and the length in 32 bits each, low byte first.
  [[nodiscard]] std::string trailer() const {
    std::string bytes("\x03\0", 2);
    for (const std::size_t word : {checksum_, length_}) {
      for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
    }
    return bytes;
  }

 private:
  std::size_t checksum_ = 0;
  std::size_t length_ = 0;
};

#else

[[noreturn]] inline void fail_without_zlib(std::string_view name) {
  fail<file_error>(name, ": gzip needs zlib; use a plain file, or build with -DLACUNA_WITH_ZLIB=1 and -lz");
}

// Without zlib these cannot be constructed, so nothing calls their members.
struct gzip_decoder {
  gzip_decoder(std::string_view name, std::string_view /*start*/) { fail_without_zlib(name); }
  static std::size_t read(std::span<char> /*out*/, function_ref<std::size_t(std::span<char>)> /*more*/) {
    return 0;
  }
};

struct gzip_encoder {
  explicit gzip_encoder(std::string_view name) { fail_without_zlib(name); }
  static std::string header() { return {}; }
  static void compress(std::string_view /*plain*/, gzip_piece& /*piece*/) {}
  static void append(const gzip_piece& /*piece*/) {}
  static std::string trailer() { return {}; }
};

#endif

}  // namespace lacuna::inline LACUNA_ABI::detail
