#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ibwarden::qos::opensm {

struct PolicyToken {
  enum class Kind : std::uint8_t { end, keyword, node_type, number, text, mark };

  Kind kind = Kind::end;
  // A keyword is spelled without blanks, as "sl:" or "any,pkey"; a node type in lower case.
  // Outside quotes, most text comes one character at a time.
  std::string_view text;
  std::size_t offset = 0;
  std::size_t line = 1;
  bool after_blank = false;
};

// Splits qos-policy.conf as OpenSM's scanner does. It knows nothing of words: the longest keyword
// wins wherever it starts, even inside a name. A keyword also sets how the rest of its line is
// read.
class PolicyLexer {
 public:
  explicit PolicyLexer(std::string_view bytes) : bytes_(bytes) {}

  PolicyToken next();

 private:
  bool skip_space();
  std::size_t scan(PolicyToken& token);
  std::size_t scan_keyword(PolicyToken& token);
  void advance(std::size_t count);

  std::string_view bytes_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  std::size_t last_line_end_ = bytes_.rfind('\n');
  bool in_description_ = false;
  bool in_names_ = false;
  bool in_node_types_ = false;
};

}  // namespace ibwarden::qos::opensm
