// lacuna convert
#include <algorithm>
#include <filesystem>

#include <lacuna/mpi/write_files.hpp>

#include "files.hpp"
#include "outputs.hpp"

namespace cli {
namespace {

namespace mtx = lc::mtx;

/// What --symmetry says, or an extension such as .rsa.
std::optional<mtx::symmetry> asked_symmetry(const job& work) {
  const std::string type = lc::detail::boeing_type_of(*work.output);
  std::optional<mtx::symmetry> named;
  if (!type.empty() && (work.to == "automatic" || work.to == "harwell_boeing"))
    named = lc::detail::boeing_symmetry(type[1]);
  if (work.symmetry == "automatic") return named;
  if (named && name(*named) != work.symmetry)
    fail<lc::argument_error>(*work.output, ": the extension says ", name(*named), ", but --symmetry says ",
                             work.symmetry);
  const auto& words = lc::detail::symmetry_words;
  return static_cast<mtx::symmetry>(std::ranges::find(words, work.symmetry) - words.begin());
}

/// The source's symmetry, unless that would drop zeros that it stores on a skew-symmetric diagonal.
template <class T>
mtx::symmetry kept_symmetry(mtx::symmetry given, const lc::compressed_rows<T>& a) {
  for (std::size_t i = 0; given == mtx::symmetry::skew_symmetric && i < a.rows; ++i) {
    if (a.find(i, i)) return mtx::symmetry::general;
  }
  return given;
}

/// For the formats that store both triangles, whose writers do not look.
template <class T>
void require_symmetry(const lc::compressed_rows<T>& a, const lc::write_options& options) {
  const auto header = lc::detail::header_for<T>(a.rows, a.cols, mtx::layout::coordinate, options);
  lc::detail::count_stored(a, header.symmetry, options.threads);
}

/// From 2^53 on, a double stands for several integers.
template <class T>
void require_exact(const input& from, const T& value) {
  if (from.header().field == mtx::field::integer && std::abs(std::real(value)) >= 0x1p53) {
    fail<lc::file_error>(from.name(), ": an integer of about ", std::real(value),
                         " is not below 2^53 in size, so a double may round it; declare the file real to "
                         "accept that");
  }
}

/// The source's field, unless duplicates or mirror images have made values that it cannot hold.
template <class T>
mtx::field target_field(mtx::field given, std::span<const T> values) {
  const auto fits = [given](const T& value) {
    return given == mtx::field::pattern ? value == T(1) : lc::detail::is_whole(value);
  };
  return std::ranges::all_of(values, fits) ? given : mtx::field::real;
}

/// Each rank reads its share and writes its rows, so that none holds the whole. Returns the entries, if it
/// could.
template <class T>
std::optional<std::size_t> convert_on_all_ranks(const job& work, input& from) {
  if (work.world.size() == 1 || from.is_array() || work.split != 0) return std::nullopt;
  if (asked_symmetry(work).value_or(mtx::symmetry::general) != mtx::symmetry::general) return std::nullopt;
  lc::detail::shared_draft draft(work.world, *work.output, work.write_options());
  if (!draft.is_open()) return std::nullopt;
  const lc::partition rows = from.split(from.rows()).with_threads(work.threads);
  const lc::partition cols = from.split(from.cols());
  lc::triplets<T> entries = from.take_entries<T>();
  rows.agree([&] {
    for (const auto& entry : entries) require_exact(from, entry.value);
  });
  auto mine = collect(rows, cols, entries);
  entries = {};
  rows.agree([&] { mine.merge_coupled(); });
  return lc::detail::write_petsc_rows(draft, rows, from.cols(), mine, work.write_options());
}

template <class T>
std::size_t convert_on_root(const job& work, input& from) {
  lc::write_options options = work.write_options();
  const auto asked = asked_symmetry(work);
  const lc::file_format format = lc::detail::format_to_write(*work.output, options);
  const bool must_check = asked.value_or(mtx::symmetry::general) != mtx::symmetry::general &&
                          (work.split != 0 || (format != lc::file_format::matrix_market &&
                                               format != lc::file_format::harwell_boeing));
  const auto prepare = [&](std::span<const T> values, mtx::symmetry kept) {
    work.progress.show("writing");
    options.symmetry = asked.value_or(kept);
    options.field = target_field<T>(from.header().field, values);
    work.on_root([&] {
      for (const T& value : values) require_exact(from, value);
    });
  };
  if (from.is_array() && work.split == 0) {
    const lc::file_array<T> a{from.rows(), from.cols(), from.take_values<T>()};
    prepare(a.values, from.header().symmetry);
    if (must_check)
      work.on_root([&] { require_symmetry(lc::detail::full_rows<T>(a.rows, a.cols, a.values), options); });
    write_output(work, work.output, a, options);
    return a.values.size();
  }
  const lc::compressed_rows<T> a = from.take_rows<T>();
  prepare(a.values, kept_symmetry(from.header().symmetry, a));
  if (must_check) work.on_root([&] { require_symmetry(a, options); });
  if (work.split == 0) {
    write_output(work, work.output, a, options);
  } else if constexpr (std::same_as<T, double>) {
    work.on_root([&] { lc::write_parts(*work.output, a, work.split, options); });
  }
  return a.entries();
}

template <class T>
std::size_t convert_in(const job& work, input& from) {
  const auto entries = convert_on_all_ranks<T>(work, from);
  const std::size_t count = entries ? *entries : convert_on_root<T>(work, from);
  if (work.rhs_output)
    write_output(work, work.rhs_output, from.take_right_hand_sides<T>(), work.write_options());
  return count;
}

}  // namespace

report convert(const job& work) {
  if (work.storage != "automatic" && work.storage != "f64")
    fail<lc::argument_error>("convert keeps every bit, so it takes no --storage ", work.storage);
  const lc::file_format named = lc::detail::format_to_write(*work.output, work.write_options());
  const bool is_unnamed = work.to == "automatic" && lc::format_of(*work.output) == lc::file_format::automatic;
  if (work.split != 0 && !is_unnamed && named != lc::file_format::row_text)
    fail<lc::argument_error>("--split writes row text, not ", to_string(named),
                             "; name the output as in a.rows");
  const lc::file_format format = work.split != 0 ? lc::file_format::row_text : named;

  input from(work);
  check_in_place(work, from.header());
  if (work.rhs_output && from.header().right_hand_sides == 0)
    fail<lc::argument_error>(from.name(), " holds no right-hand side for --rhs-output");
  if (from.is_complex()) check_complex_output(work);
  const std::size_t entries =
      from.is_complex() ? convert_in<complex>(work, from) : convert_in<double>(work, from);

  report out;
  from.describe(entries, out);
  const auto part = [&](std::size_t k) { return lc::part_path(*work.output, k).string(); };
  out.say("wrote",
          text(work.split == 0 ? *work.output : part(0), work.split > 1 ? " to " + part(work.split - 1) : "",
               ", as ", to_string(format), ", in ", seconds_text(work.seconds())));
  if (work.rhs_output) out.say("", text(*work.rhs_output, ", with the right-hand sides"));
  if (!work.rhs_output && from.header().right_hand_sides != 0)
    out.say("", "without the right-hand sides; --rhs-output FILE keeps them");
  out.record({{"output", *work.output},
              {"output_format", std::string(to_string(format))},
              {"ranks", work.world.size()}});
  return out;
}

}  // namespace cli
