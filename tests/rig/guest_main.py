"""Runs a command in an emulated machine that has two Soft-RoCE devices and no outside network.

rxe0 (10.9.0.1) and rxe1 (10.9.0.2) are joined by a wire, and GID index 1 is IPv4. The direction
from rxe0 to rxe1 can be shaped as a switch's output port:

  none                          unshaped, as fast as the emulated CPU goes
  fifo                          one queue for all
  ets:48=strict,26=6,18=3,0=1   a queue for each DSCP, strict or weighted; 48+0=1 shares one

`shape-port PORT [RATE]` changes that inside the guest. The command runs as root, in this folder and
environment, with the host's files read-only and $TMPDIR writable. One word is a bash script. Its
output and status are passed on; status 99 means that the guest itself failed. Root is not needed.
Debian's kernel is downloaded once, into ${XDG_CACHE_HOME:-~/.cache}/ibwarden.
"""
import argparse
import signal
import sys
from pathlib import Path


def main() -> int:
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from rig import guest, guest_kernel

    parser = argparse.ArgumentParser(prog="scripts/guest", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", default="none")
    parser.add_argument("--rate", default="20mbit", help="of a shaped port (default 20mbit)")
    parser.add_argument("--limit", type=float, default=900, metavar="SECONDS")
    parser.add_argument("--fetch", action="store_true", help="only fill the cache")
    parser.add_argument("command", nargs="*", metavar="-- COMMAND")
    given = parser.parse_args()
    if not given.command and not given.fetch:
        parser.error("give a command")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if given.fetch:
            guest_kernel.boot_files()
            return 0
        words = ["bash", "-c", *given.command] if len(given.command) == 1 else given.command
        with open(1, "wb", 0, closefd=False) as out, open(2, "wb", 0, closefd=False) as err:
            return guest.stream(words, out.write, err.write, given.port, given.rate, given.limit)
    except (guest_kernel.RigError, OSError) as error:
        print(f"scripts/guest: {error}", file=sys.stderr)
        return 99
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
