#include "dump_reader.hpp"

#include <algorithm>
#include <array>

#include "cursor.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/terminal.hpp"

namespace ibwarden::formats {
namespace {

constexpr std::size_t kMostLines = 4'000'000;
constexpr std::size_t kMostLinesBeforeAFabric = 200'000;

bool mentions(std::string_view line, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return line.find(phrase) != std::string_view::npos;
  });
}

bool is_tool_message(std::string_view line) {
  return mentions(line, {"ibwarn:", "iberror:", "ibpanic:", "query_smp.c:", "ibnetdisc.c:"});
}

// A refusal of Mellanox's own attribute, 0xff90, only means that a link is not FDR10.
bool reports_lost_request(std::string_view line) {
  if (line.starts_with(kIncompleteMark)) return true;
  if (line.starts_with("DR path") || line.starts_with('#')) return false;
  if (mentions(line, {"timed out"})) return true;
  return is_tool_message(line) &&
         mentions(line, {"failed", "Failed", "bad status", "error status"}) &&
         !mentions(line, {"0xff90"});
}

// Such as the second half of a line that a mail program wrapped.
bool is_torn_record(std::string_view line) {
  return !line.starts_with('#') && !line.starts_with("DR path") && !is_tool_message(line) &&
         mentions(line, {"\"S-", "\"H-", "\"R-", ")==>", "NodeGUID:"});
}

std::string_view without_mail_quotes(std::string_view line) {
  Cursor cursor(line);
  while (cursor.take(">") || cursor.take("\xef\xbb\xbf")) {
  }
  return cursor.rest();
}

class DumpReader {
 public:
  explicit DumpReader(os::TextInput& input) : input_(input), builder_(input.name()) {}

  Snapshot read() {
    try {
      while (const auto line = input_.next_line()) {
        read_line(without_mail_quotes(text::without_terminal_codes(*line)));
      }
      if (chosen_ != nullptr) chosen_->finish();
    } catch (const Error& error) {
      const Problem& problem = error.problems().front();
      if (!problem.where.file.empty()) throw;
      throw Error(input_.place(), problem.cause, problem.remedy);
    }
    if (builder_.fabric().nodes().empty()) throw no_fabric();
    builder_.origin().source = chosen_->name();
    return builder_.finish();
  }

 private:
  void read_line(std::string_view line) {
    if (input_.line_number() > kMostLines) {
      throw Error("the file has more than " + text::counted(kMostLines, "line"),
                  "check that it is the right file");
    }
    if (chosen_ == nullptr && input_.line_number() > kMostLinesBeforeAFabric) {
      if (has_routes_) throw no_fabric();
      throw Error("no fabric begins in the first " + text::counted(kMostLinesBeforeAFabric, "line"),
                  "check that it is the right file, or cut off what comes before the dump");
    }
    if (line.empty()) return;
    has_text_ = true;
    if (chosen_ == nullptr || !chosen_->owns(line)) {
      const auto owner =
          std::ranges::find_if(formats_, [&](const auto& format) { return format->owns(line); });
      if (owner == formats_.end()) return read_other_line(line);
      if (chosen_ != nullptr) {
        throw Error(fmt::format("the file holds the output of both {} and {}", chosen_->name(),
                                (*owner)->name()),
                    "keep one of them");
      }
      chosen_ = owner->get();
    }
    if (!chosen_->read(line, input_.line_number())) builder_.damaged_line(input_.line_number());
  }

  void read_other_line(std::string_view line) {
    for (const auto& format : formats_) format->overhear(line);
    has_routes_ = has_routes_ || mentions(line, {"Unicast lids [", "dump_ucast_routes:"});
    const bool lost = reports_lost_request(line);
    if (!first_complaint_ && (lost || is_tool_message(line))) {
      first_complaint_ = {input_.place(), std::string(line.substr(0, 200))};
    }
    if (lost) {
      builder_.gap(input_.line_number(), "part of the fabric",
                   "the tool that made the dump says that a request failed");
    } else if (is_torn_record(line)) {
      builder_.damaged_line(input_.line_number());
    }
  }

  Error no_fabric() const {
    if (has_routes_) {
      return {FilePlace{input_.name()}, "holds forwarding tables, but no cables",
              "give it with --routes-from, and the output of ibnetdiscover with --from"};
    }
    if (first_complaint_) {
      return {first_complaint_->where,
              fmt::format("holds no fabric, only its tool's errors: {}", first_complaint_->cause),
              "fix that error, and take the dump again"};
    }
    return {FilePlace{input_.name()}, has_text_ ? "holds no fabric in a known format" : "is empty",
            "give a snapshot, the output of ibnetdiscover or iblinkinfo, ibdiagnet2.db_csv, or "
            "opensm-subnet.lst"};
  }

  os::TextInput& input_;
  DumpBuilder builder_;
  std::array<std::unique_ptr<DumpFormat>, 5> formats_ = {
      ibnetdiscover_format(builder_), port_list_format(builder_), iblinkinfo_format(builder_),
      subnet_list_format(builder_), db_csv_format(builder_)};
  DumpFormat* chosen_ = nullptr;
  bool has_text_ = false;
  bool has_routes_ = false;
  std::optional<Problem> first_complaint_;
};

}  // namespace

Snapshot read_dump(os::TextInput& input) { return DumpReader(input).read(); }

}  // namespace ibwarden::formats
