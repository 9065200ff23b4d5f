#pragma once

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// Findings about the lines of a file. Lines with one message are one finding.
class LineFindings {
 public:
  explicit LineFindings(std::string file) : file_(std::move(file)) {}

  std::size_t size() const { return entries_.size(); }
  bool has(const std::string& message) const { return index_.contains(message); }

  // The remark ends the message, if the message is new.
  void note(const Rule& rule, const std::string& message, std::size_t line,
            const std::string& remark = {}) {
    const auto [found, fresh] = index_.try_emplace(message, entries_.size());
    if (fresh) entries_.push_back({&rule, message + remark});
    entries_[found->second].lines.push_back(line);
  }

  void add_to(Report& report) {
    for (Entry& entry : entries_) {
      std::ranges::sort(entry.lines);
      entry.lines.erase(std::unique(entry.lines.begin(), entry.lines.end()), entry.lines.end());
      Places places;
      for (const std::size_t line : entry.lines) places.emplace_back(FilePlace{file_, line});
      report.add(*entry.rule, std::move(places), std::move(entry.message));
    }
  }

 private:
  struct Entry {
    const Rule* rule;
    std::string message;
    std::vector<std::size_t> lines;
  };

  std::string file_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::size_t> index_;
};

}  // namespace ibwarden::audit
