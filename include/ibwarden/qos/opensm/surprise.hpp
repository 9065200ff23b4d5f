#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ibwarden/os/error.hpp"

// OpenSM's files are read here as OpenSM 3.3.23 reads them, mistakes included.
namespace ibwarden::qos::opensm {

enum class Oddity : std::uint8_t {
  unknown_key,      // no OpenSM reads it
  vendor_key,       // NVIDIA's OpenSM reads it; it is no mistake, and has no effect on the model
  not_true,         // `qos true` or `qos 1`, which mean FALSE
  repeated_key,     // with another value; the place is that of the line that loses
  ignored_value,    // malformed or out of range, so that an earlier value or the default stays
  carriage_return,  // once for a file
  byte_order_mark,  // or UTF-16: the first key, or every key, is lost
  long_line,        // OpenSM reads it as several
  octal,
  wrapped_weight,
  wrapped_lane,
  wrapped_value,    // any other number that is too wide for its field
  malformed_table,  // a stray or missing separator shifts what follows
  short_table,      // fewer than 16 SLs: the rest go to VL0
  cut_table,        // past 16 SLs or 64 entries; PortProgram tells of a port's own capacity
  blank_in_range,   // harmless around the dash; inside a number it is a rejection instead
  joined_text,      // blanks dropped from a name, or a stray line glued to it
  ignored_section,  // qos-setup
  endless_range,    // of GUIDs, each of which OpenSM visits on every sweep
  misread_line,     // of partitions.conf
  missing_partition,
  missing_file,
  relative_path,
};

// Something that OpenSM makes of a file, and its author would not expect.
struct Surprise {
  Oddity kind{};
  FilePlace where;
  std::string key;      // of opensm.conf; empty in the other files
  std::string message;  // what OpenSM does; it never holds the value of a secret key
  std::string remedy;   // in the imperative
};

using Surprises = std::vector<Surprise>;

// Where a value comes from.
enum class Basis : std::uint8_t {
  files,            // a line, or else upstream's default
  fabric,           // the files omit the key, and a snapshot shows its value
  nvidias_default,  // the files omit the key, and are those of NVIDIA's OpenSM
};

// A value that is in force, and the line that gave it.
template <typename T>
struct Setting {
  T value{};
  std::string key;  // the key that gave it, such as "qos_swe_sl2vl"
  FilePlace where;  // line 0 if OpenSM's default applies
  Basis basis = Basis::files;

  bool given() const { return where.line != 0; }
};

}  // namespace ibwarden::qos::opensm
