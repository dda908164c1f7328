// A user's number type, with no more than `lacuna::number` asks for and no implicit conversions.
#pragma once

#include <cmath>

namespace support {

class own_number {
 public:
  own_number() = default;
  explicit own_number(double value) : negated_(-value) {}
  explicit operator double() const { return -negated_; }

  friend own_number operator+(own_number a, own_number b) { return own_number(double(a) + double(b)); }
  friend own_number operator-(own_number a, own_number b) { return own_number(double(a) - double(b)); }
  friend own_number operator*(own_number a, own_number b) { return own_number(double(a) * double(b)); }
  friend own_number operator/(own_number a, own_number b) { return own_number(double(a) / double(b)); }
  friend own_number operator-(own_number a) { return own_number(-double(a)); }
  own_number& operator+=(own_number b) { return *this = *this + b; }
  own_number& operator-=(own_number b) { return *this = *this - b; }

  friend bool operator==(own_number a, own_number b) { return double(a) == double(b); }
  friend bool operator<(own_number a, own_number b) { return double(a) < double(b); }
  friend own_number abs(own_number a) { return own_number(std::abs(double(a))); }
  friend own_number sqrt(own_number a) { return own_number(std::sqrt(double(a))); }

 private:
  double negated_ = 0;  // so that code which takes its bytes for a double goes wrong
};

}  // namespace support
