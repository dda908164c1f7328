// Values as bytes, for the way to another process of the same program.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>

#include <lacuna/core/buffer.hpp>
#include <lacuna/core/index.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Pointers, spans and the like copy as bytes, but mean nothing in another process.
template <class V>
concept refers_elsewhere = std::is_pointer_v<V> || std::ranges::borrowed_range<V> || std::ranges::view<V> ||
                           requires(V& v) { v.get(); } || requires(V& v) { v.view(); };

template <class V>
concept sequence = std::ranges::sized_range<V> && std::default_initializable<V> &&
                   requires(V& v, std::ranges::range_value_t<V> item) { v.push_back(std::move(item)); };

template <class V>
concept tuple_like = requires { std::tuple_size<V>::value; } && requires(V& v) { std::get<0>(v); };

template <class V>
constexpr bool is_plain_data() {
  if constexpr (!std::is_object_v<V>) {
    return false;
  } else if constexpr (sequence<V>) {
    return is_plain_data<std::ranges::range_value_t<V>>();
  } else if constexpr (std::ranges::range<V>) {
    return std::is_trivially_copyable_v<V> && !refers_elsewhere<V> &&
           is_plain_data<std::ranges::range_value_t<V>>();
  } else if constexpr (tuple_like<V>) {
    return []<std::size_t... K>(std::index_sequence<K...>) {
      return (is_plain_data<std::tuple_element_t<K, V>>() && ...);
    }(std::make_index_sequence<std::tuple_size_v<V>>{});
  } else {
    return std::is_trivially_copyable_v<V> && !refers_elsewhere<V>;
  }
}

template <class V>
concept flat_sequence = sequence<V> && std::ranges::contiguous_range<V> &&
                        std::is_trivially_copyable_v<std::ranges::range_value_t<V>> &&
                        std::default_initializable<std::ranges::range_value_t<V>>;

}  // namespace detail

/// What can travel between ranks: a trivially copyable value that holds no address, or vectors, strings,
/// pairs and tuples of such.
template <class V>
concept plain_data = detail::is_plain_data<V>();

namespace detail {

/// Values, one after another.
class parcel {
 public:
  buffer<std::byte> bytes;

  /// Room for `count` more items, aligned for them. It lasts until the next write.
  template <class Item>
  std::span<Item> extend(std::size_t count) {
    const std::size_t start = round_up(bytes.size(), alignof(Item));
    bytes.resize(start, std::byte{0});
    bytes.resize(start + count * sizeof(Item));
    return {reinterpret_cast<Item*>(bytes.data() + start), count};
  }

  template <plain_data V>
  void write(const V& value) {
    if constexpr (std::is_trivially_copyable_v<V>) {
      append(&value, sizeof(V));
    } else if constexpr (sequence<V>) {
      write(std::size_t{std::ranges::size(value)});
      if constexpr (flat_sequence<V>) {
        append(std::ranges::data(value), std::span(value).size_bytes());
      } else {
        for (const std::ranges::range_value_t<V>& item : value) write(item);
      }
    } else {
      std::apply([this](const auto&... parts) { (this->write(parts), ...); }, value);
    }
  }

  /// Makes the end a place where another parcel can be appended, with its items still aligned.
  void pad() { bytes.resize(round_up(bytes.size(), cache_line), std::byte{0}); }

  void append(const void* from, std::size_t size) {
    if (size != 0) std::memcpy(extend<std::byte>(size).data(), from, size);
  }
};

/// Takes from a parcel what was written to it, in the same order.
class parcel_reader {
 public:
  explicit parcel_reader(std::span<const std::byte> bytes) : bytes_(bytes) {}

  [[nodiscard]] std::span<const std::byte> rest() const { return bytes_.subspan(next_); }

  /// Skips what `pad` added, and returns whether anything follows.
  bool skip_padding() {
    next_ = std::min(round_up(next_, cache_line), bytes_.size());
    return next_ != bytes_.size();
  }

  /// The items of an `extend`, where they lie.
  template <class Item>
  std::span<const Item> take(std::size_t count) {
    const std::size_t start = round_up(next_, alignof(Item));
    if (start > bytes_.size() || count > (bytes_.size() - start) / sizeof(Item))
      fail<argument_error>("the ranks disagree on the type of a value that they pass");
    next_ = start + count * sizeof(Item);
    return {reinterpret_cast<const Item*>(bytes_.data() + start), count};
  }

  template <plain_data V>
  V read() {
    if constexpr (std::is_trivially_copyable_v<V>) {
      std::array<std::byte, sizeof(V)> raw;
      std::memcpy(raw.data(), take<std::byte>(sizeof(V)).data(), sizeof(V));
      return std::bit_cast<V>(raw);
    } else if constexpr (sequence<V>) {
      using item = std::ranges::range_value_t<V>;
      const auto count = read<std::size_t>();
      V items;
      if constexpr (flat_sequence<V>) {
        const auto raw = take<std::byte>(count * sizeof(item));
        items.resize(count);
        if (count != 0) std::memcpy(static_cast<void*>(items.data()), raw.data(), raw.size());
      } else {
        for (std::size_t k = 0; k < count; ++k) items.push_back(read<item>());
      }
      return items;
    } else {
      return read_parts<V>(std::make_index_sequence<std::tuple_size_v<V>>{});
    }
  }

 private:
  template <class V, std::size_t... K>
  V read_parts(std::index_sequence<K...> /*parts*/) {
    return V{read<std::remove_const_t<std::tuple_element_t<K, V>>>()...};  // braces keep the order
  }

  std::span<const std::byte> bytes_;
  std::size_t next_ = 0;
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
