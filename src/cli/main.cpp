#include "dispatch.hpp"
#include "ibwarden/os/signals.hpp"

int main(int argc, char** argv) {
  ibwarden::os::catch_signals();
  return ibwarden::cli::dispatch({argv + 1, argv + argc});
}
