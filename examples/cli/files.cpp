#include "files.hpp"

#include <filesystem>
#include <utility>

#include <lacuna/gallery/gallery.hpp>
#include <lacuna/io/matrix_market.hpp>

namespace cli {
namespace {

constexpr std::string_view model_prefix = "gallery:";

template <class T>
lc::triplets<T> converted(lc::triplets<double> real) {
  if constexpr (std::same_as<T, double>) {
    return real;
  } else {
    lc::triplets<T> out(real.rows(), real.cols());
    out.reserve(real.size());
    for (const auto& [row, col, value] : real) out.add(row, col, value);
    return out;
  }
}

}  // namespace

input::input(const job& work, std::string name)
    : work_(&work), name_(std::move(name)), is_model_(name_.starts_with(model_prefix)) {
  if (is_model_) {
    generated_ = work.on_each([&] { return generate(work.world.rank(), work.world.size()); });
    header_ = {.rows = generated_.rows(), .cols = generated_.cols(), .entries = generated_.size()};
    work.world.sum(std::span(&header_.entries, 1));
    return;
  }
  work.on_root([&] {
    reader_ = std::make_shared<lc::matrix_market_reader>(name_, lc::read_options{.threads = work.threads});
    header_ = reader_->header();
  });
  work.world.broadcast(std::span(&header_, 1));
}

input input::operand(const job& work, const std::string& name, std::size_t rows) {
  if (name != "ones") return {work, name};
  input column(work);
  column.name_ = name;
  column.header_ = {.rows = rows, .cols = 1, .entries = rows, .layout = lc::mtx::layout::array};
  return column;
}

lc::triplets<double> input::generate(std::size_t part, std::size_t parts) const {
  return lc::gallery::generate(std::string_view(name_).substr(model_prefix.size()),
                               {.part = part, .parts = parts, .threads = work_->threads});
}

lc::partition input::split(std::size_t size) {
  const lc::mpi::communicator& world = work_->world;
  if (is_model_) {
    const std::size_t count = generated_.size();
    return lc::partition::from_local_size(world,
                                          count == 0 ? 0 : generated_[count - 1].row + 1 - generated_[0].row);
  }
  // Cuts at multiples of 120 pass between the blocks of any bcsr format, and cost a large matrix little
  // balance.
  constexpr std::size_t all_blocks = 120;
  return lc::partition::even(world, size, size / world.size() >= 10 * all_blocks ? all_blocks : 1);
}

template <class T>
lc::triplets<T> input::take_entries() {
  return work_->on_each([&] {
    if (is_model_) return converted<T>(std::exchange(generated_, {}));
    return reader_ ? reader_->read<T>() : lc::triplets<T>(rows(), cols());
  });
}

template <class T>
lc::compressed_rows<T> input::take_rows() {
  if (is_model_ && work_->world.size() > 1) {
    generated_ = {};
    work_->on_root([&] { generated_ = generate(0, 1); });
  }
  const lc::triplets<T> entries = take_entries<T>();
  lc::compressed_rows<T> all;
  work_->on_root([&] { all = lc::assemble(entries, work_->threads); });
  return all;
}

template <class T>
std::vector<T> input::take_values() {
  if (is_model_) fail<lc::argument_error>(name_, " is a sparse matrix, not a vector");
  std::vector<T> values;
  work_->on_root([&] { values = reader_ ? reader_->read_array<T>().values : std::vector<T>(rows(), T(1)); });
  return values;
}

void input::describe(std::size_t entries, report& out) const {
  out.say("matrix", text(name_, ": ", shape_text(rows(), cols()), ", ", counted(entries, "entry", "entries"),
                         is_complex() ? ", complex" : ""));
  out.record({{"matrix", name_},
              {"rows", rows()},
              {"cols", cols()},
              {"entries", entries},
              {"complex", is_complex()}});
}

void check_output(const job& work) {
  work.on_root([&] {
    // Opening and closing a pipe would end it for its reader.
    std::error_code missing;
    if (!work.output || std::filesystem::is_fifo(*work.output, missing)) return;
    const lc::detail::text_writer never_finished(*work.output);
  });
}

template <class T>
void write_output(const job& work, std::size_t rows, std::size_t cols, const std::vector<T>& values) {
  work.on_root([&] {
    if (work.output)
      lc::write_matrix_market_array(*work.output, rows, cols, values, {.threads = work.threads});
  });
}

template <class T>
void write_output(const job& work, const lc::compressed_rows<T>& a) {
  work.on_root([&] {
    if (work.output) lc::write_matrix_market(*work.output, a, {.threads = work.threads});
  });
}

template lc::triplets<double> input::take_entries();
template lc::triplets<complex> input::take_entries();
template lc::compressed_rows<double> input::take_rows();
template lc::compressed_rows<complex> input::take_rows();
template std::vector<double> input::take_values();
template std::vector<complex> input::take_values();
template void write_output(const job&, std::size_t, std::size_t, const std::vector<double>&);
template void write_output(const job&, std::size_t, std::size_t, const std::vector<complex>&);
template void write_output(const job&, const lc::compressed_rows<double>&);
template void write_output(const job&, const lc::compressed_rows<complex>&);

}  // namespace cli
