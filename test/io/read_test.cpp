#include <cmath>
#include <limits>
#include <utility>

#include "io/fixtures.hpp"

namespace lc = lacuna;
using namespace fixtures;
using Catch::Contains;
using reals = std::vector<double>;
using complexes = std::vector<complex>;

TEST_CASE("untidy files read as the clean one, wherever the chunks are cut") {
  const std::string body = "2 2 2\n1 1 3\n2 2 -40\n";
  const std::vector<std::string> files = {
      general + body,
      "%%MatrixMarket MATRIX Coordinate REAL General\n\n  2  2 2\n\n1 1 3.\n2 2 -4E1\n",
      coordinate + "real general\r\n2 2 2\r\n1 1 3\r\n2 2 -40\r\n",
      coordinate + "real general\r% old\r2 2 2\r1 1 3\r2 2 -40\r",
      "%%MatrixMarket\tmatrix\tcoordinate\treal\tgeneral\t\n2\t2\t2\n\t1\t1\t3\t\n2\t2\t-40\n",
      "\xef\xbb\xbf" + general + body,
      general + "2 2 2\n1 1 3\n2 2 -40",
      general + "%\n2 2 2\n%\n1 1 3 % first\n \n % 1 2 9\n2 2 -40%last\n\n%",
      "   " + general + body,
      "My matrix\n\n% MatrixMarket file by hand\n" + general + body,
      general.substr(1) + body,
      coordinate + "integer general\n+2 02 2\n+1 1 +3\n2 2 -40\n",
      coordinate + "double general\n2 2 3\n2 2 -41\n1 1 3\n2 2 1\n"};
  for (const std::string& file : files) {
    CAPTURE(file);
    std::size_t right = 0;
    for (std::size_t bytes = 1; bytes <= file.size(); ++bytes) {
      if (dense(parse(file, {.chunk_bytes = bytes})) == reals{3, 0, 0, -40}) ++right;
    }
    CHECK(right == file.size());
  }
}

TEST_CASE("values may be spelled as in C or in Fortran") {
  const auto a =
      parse(array + "real general\n1 9\n.25\n-.5e1\n+1\n1.5D+02\n2d-1\n1e-999\n-Inf\n5e-324\n+NaN\n");
  reals values = dense(a);
  CHECK(std::isnan(values.back()));
  values.pop_back();
  CHECK(values == reals{0.25, -5, 1, 150, 0.2, 0, -HUGE_VAL, std::numeric_limits<double>::denorm_min()});
  // Rounded once: by way of double, this would land on 1.
  CHECK(parse<float>(general + "1 1 1\n1 1 1.00000005960464477539062501\n")[0].value == 1.0F + 0x1p-23F);
  CHECK_THAT(message_of([] { parse<float>(general + "1 1 1\n1 1 1e39\n"); }),
             Contains("'1e39' is too large"));
}

TEST_CASE("each field and symmetry gives its whole matrix") {
  const complex i(0, 1);
  CHECK(dense(parse(coordinate + "pattern general\n2 3 2\n1 3\n2 1\n")) == reals{0, 0, 1, 1, 0, 0});
  CHECK(dense(parse(coordinate + "real symmetric\n2 2 2\n1 1 4\n2 1 5\n")) == reals{4, 5, 5, 0});
  CHECK(dense(parse(coordinate + "real symmetric\n2 2 2\n1 1 4\n1 2 5\n")) == reals{4, 5, 5, 0});
  CHECK(dense(parse(coordinate + "real symmetric\n3 3 3\n1 2 4\n3 1 5\n1 2 2\n")) ==
        reals{0, 6, 5, 6, 0, 0, 5, 0, 0});
  CHECK(dense(parse(coordinate + "real skew-symmetric\n2 2 1\n2 1 5\n")) == reals{0, -5, 5, 0});
  CHECK(dense(parse<complex>(coordinate + "complex hermitian\n2 2 1\n2 1 0 1\n")) == complexes{0, -i, i, 0});
  CHECK(dense(parse<complex>(coordinate + "complex symmetric\n2 2 1\n2 1 0 1\n")) == complexes{0, i, i, 0});
  CHECK(dense(parse<complex>(general + "1 2 1\n1 2 7\n")) == complexes{0, 7});
  CHECK(dense(parse(array + "integer general\n2 3\n1\n2\n3\n4\n5\n6\n")) == reals{1, 3, 5, 2, 4, 6});
  CHECK(dense(parse(array + "real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n")) == reals{1, 2, 3, 2, 4, 5, 3, 5, 6});
  CHECK(dense(parse(array + "real skew-symmetric\n3 3\n1\n2\n3\n")) == reals{0, -1, -2, 1, 0, -3, 2, 3, 0});
  CHECK(dense(parse<complex>(array + "complex hermitian\n2 2\n2 0\n0 1\n3 0\n")) == complexes{2, -i, i, 3});
  CHECK(parse(general + "2 2 1\n1 2 0\n").size() == 1);
  CHECK(parse(general + "0 0 0\n").size() == 0);
  CHECK(parse(array + "real general\n0 3\n").cols() == 3);
}

TEST_CASE("a reader gives the header, and then the body once") {
  std::istringstream in(array + "complex hermitian\n2 2\n2 0\n1 1\n3 0\n");
  in.exceptions(std::ios::failbit | std::ios::eofbit);
  lc::matrix_market_reader reader(in);
  CHECK(reader.header().entries == 3);
  CHECK(reader.header().layout == lc::mtx::layout::array);
  CHECK(reader.header().field == lc::mtx::field::complex);
  CHECK(reader.header().symmetry == lc::mtx::symmetry::hermitian);
  CHECK(reader.read_array<complex>().values == complexes{2, {1, 1}, {1, -1}, 3});
  CHECK_THROWS_AS(reader.read<complex>(), lc::argument_error);
}

TEST_CASE("vectors and arrays come from either layout") {
  const auto vector_in = [](const std::string& file) {
    std::istringstream in(file);
    return lc::read_matrix_market_vector(in);
  };
  CHECK(vector_in(array + "real general\n2 1\n4\n5\n") == reals{4, 5});
  CHECK(vector_in(general + "1 3 3\n1 3 4\n1 1 5\n1 3 2\n") == reals{5, 0, 6});
  CHECK_THAT(message_of([&] { vector_in(general + "2 3 0\n"); }),
             Contains("one column") && Contains("2 x 3"));
  CHECK_THROWS_AS(vector_in(general + "1000000000000000 1 0\n"), lc::limit_error);

  std::istringstream in(general + "2 3 1\n1 2 7\n");
  const auto a = lc::read_matrix_market_array(in);
  CHECK((a.rows == 2 && a.cols == 3 && a.values == reals{0, 0, 7, 0, 0, 0}));
}

TEST_CASE("a bad file gets an error with its line and its cause") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "the file is empty"},
      {"2 2 1\n1 1 3\n", "no Matrix Market banner"},
      {"%%MatrixMarket\xc2\xa0matrix\n", "line 1 is '%%MatrixMarket\\xc2\\xa0matrix'"},
      {std::string("\xff\xfe%\0%\0", 6), "UTF-16"},
      {std::string("\0%\0%", 4), "UTF-16"},
      {coordinate + "real\n", "line 1: the banner's symmetry is missing"},
      {coordinate + "quaternion general\n", "line 1: the banner's field is 'quaternion'"},
      {array + "pattern general\n1 1\n", "line 1: an array holds values"},
      {general + "% nothing\n", "line 2: the file ends before its size line"},
      {general + "2 2\n", "line 2: the number of entries is missing"},
      {general + "-2 2 1\n", "line 2: the number of rows -2 is negative"},
      {array + "real general\n2 2 4\n", "line 2: unexpected '4'"},
      {array + "real general\n2 2\n1 2\n3 4\n", "line 3: unexpected '2'"},
      {coordinate + "real symmetric\n2 3 0\n", "line 2: a symmetric matrix must be square"},
      {general + "2 2 3\n1 1 3\n2 2 4\n", "holds 2 entries, but its size line declares 3"},
      {general + "2 2 1\n1 1 3\n\n2 2 4\n1 2 5\n",
       "line 5: the file holds 3 entries, but its size line declares 1"},
      {array + "real general\n1 1\n1\n2\n", "holds 2 entries, but its size line declares 1"},
      {general + "2 2 100000\n1 1 3\n2 2", "line 4: the value is missing (entry 2 of 100000)"},
      {general + "2 2 1\r\n%\r\n\r\n1 0 3\r\n",
       "line 5: the column index is 0, but Matrix Market indices start at 1"},
      {general + "2 5 1\n3 1 3\n", "line 3: the row index is 3, but the size line allows 1 to 2"},
      {general + "2 2 1\n1 1.5 3\n", "line 3: the column index '1.5' is not a whole number"},
      {general + "2 2 1\n1,1,3\n", "only spaces or tabs separate numbers"},
      {general + "2 2 1\n1 1 3,5\n",
       "line 3: '3,5' is not a number; write a decimal point instead of a decimal comma"},
      {general + "2 2 1\n1 1 3e\n", "line 3: '3e' is not a number"},
      {general + "2 2 1\n1 1 +-3\n", "line 3: '+-3' is not a number"},
      {general + "2 2 1\n1 1 1e999\n", "line 3: '1e999' is too large"},
      {general + "2 2 1\n1 1 3 4\n", "line 3: unexpected '4'"},
      {coordinate + "pattern general\n2 2 1\n1 1 3\n", "line 3: unexpected '3'"},
      {coordinate + "complex general\n1 1 1\n1 1 3 0\n", "the file is complex"},
      {coordinate + "real skew-symmetric\n2 2 1\n%\n2 2 1\n", "line 4: the diagonal of a skew-symmetric"},
      {coordinate + "real symmetric\n3 3 4\n3 2 1\n2 1 5\n\n2 3 1\n1 2 5\n",
       "line 6: entry (2, 3) is ambiguous, since line 3 holds (3, 2)"}};
  for (const auto& bad : cases) {
    for (const std::size_t bytes : {1U, 7U, 4096U}) {
      CHECK_THAT(message_of([&] { parse(bad.first, {.chunk_bytes = bytes}); }), Contains(bad.second));
    }
  }
  CHECK_THAT(message_of([] { parse<complex>(coordinate + "complex hermitian\n1 1 1\n1 1 2 1\n"); }),
             Contains("line 3: the diagonal of a hermitian matrix must be real"));
}

TEST_CASE("sizes beyond the indices or the memory are refused at the size line") {
  for (const std::string& file :
       {general + "9 9 1000000000000\n", general + "99999999999999999999 1 0\n",
        general + "1 1000000000000000 0\n", array + "real general\n4294967296 4294967296\n",
        array + "real symmetric\n9999999 9999999\n"}) {
    CHECK_THAT(message_of<lc::limit_error>([&] { parse(file); }), Contains("line 2"));
  }
}

TEST_CASE("threads keep the order of a file and report its first fault") {
  const std::string file = printed(long_list());
  std::string bad = file;
  bad.insert(bad.find('\n', bad.size() / 2) + 1, "\n0 1 1\n");
  const auto line = std::count(bad.data(), bad.data() + bad.find("\n0 1 1"), '\n') + 2;
  bad.insert(bad.find('\n', bad.size() / 2 + 1500) + 1, "later\n");
  for (const std::size_t threads : {1U, 2U, 3U}) {
    const lc::read_options options{.threads = threads, .chunk_bytes = 1000};
    CHECK((printed(parse(file, options)) == file));
    CHECK_THAT(message_of([&] { parse(bad, options); }),
               Contains("line " + std::to_string(line) + ": the row"));
  }
}
