#include <algorithm>

#include "arguments.hpp"
#include "commands.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/text/strings.hpp"
#include "reference/man_pages.hpp"

namespace ibwarden::cli {
namespace {

int run_manual(const Arguments& arguments) {
  const std::vector<ManPage> pages = man_pages();
  if (const auto folder = arguments.text("--output")) {
    for (const ManPage& page : pages) {
      const std::string section = fmt::format("{}/man{}", *folder, page.section);
      os::make_folder(section);
      os::replace_file(fmt::format("{}/{}.{}", section, page.name, page.section), page.roff);
    }
    return 0;
  }
  const std::string topic = text::join(arguments.all("TOPIC"), " ");
  const auto page = std::ranges::find(pages, page_name(topic), &ManPage::name);
  if (page == pages.end()) {
    throw Error(fmt::format("there is no page on '{}'", topic), "name a command, or 'rules'");
  }
  os::write_stdout([&](os::Output& out) { out.write(page->roff); });
  return 0;
}

}  // namespace

Command manual_command() {
  return {
      .name = "manual",
      .summary = "Print a man page, or write them all",
      .examples = {"ibwarden manual qos emit | man -l -", "ibwarden manual -o man"},
      .options = {{.names = "TOPIC",
                   .help = "A command, or 'rules'; by default the overview",
                   .repeatable = true},
                  {"-o,--output", "DIR", "Write every page, into man1 and man7 of this folder"}},
      .run = run_manual};
}

}  // namespace ibwarden::cli
