"""The fork server, with a program that does what its words say."""

import errno
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from ci_runner.cache.store import Store
from ci_runner.process import child, model_server
from ci_runner.settings import load_settings
from ci_runner.toolchain.builder import MODEL
from ci_runner.toolchain.compiler import BundledClang, run_setup

PROGRAM = r"""
#include <cstdio>
#include <string_view>
#include "fork_server.h"
int runs;
int main(int, char** arguments) {
  auto request = npuci::server::ForkForEachRequest(arguments);
  char** words = request.words.data();
  const std::string_view verb = *words++;
  setvbuf(stdout, nullptr, _IONBF, 0);
  if (verb == "count") printf("%d %d", ++runs, getppid());
  if (verb == "echo") while (*words) printf("[%s]", *words++);
  if (verb == "sign") for (; *words; ++words) dprintf(atoi(*words), "%s", *words);
  if (verb == "exit") return 7;
  if (verb == "crash") raise(SIGSEGV);
  if (verb == "allocate") printf("%d", malloc(1 << 29) == nullptr ? errno : 0);
  if (verb == "flood") for (signal(SIGALRM, SIG_IGN);;) puts("more");
  if (verb == "hang") for (signal(SIGALRM, [](int) { puts("here"), _exit(0); });;) pause();
  if (verb == "stray" && fork() == 0) for (;;) pause();
}
"""


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    toolchain = BundledClang(Store(load_settings(folder, {}).toolchain_dir))
    (folder / "main.cpp").write_text(PROGRAM)
    run_setup([*toolchain.compiler, "-std=c++17", f"-I{MODEL / 'frontends/server'}", "-c", "main.cpp"], folder)
    run_setup(toolchain.link_program([Path("main.o")], "program"), folder)
    usual = {"pass_fds": (), "memory_bytes": 1 << 30, "timeout": 60}
    yield lambda *words, **limits: model_server.run(folder / "program", words, **usual | limits)
    model_server.stop_idle()


def test_requests_share_one_start_and_no_state(ask):
    first = ask("count")
    assert first.output.startswith("1 ")
    assert (ask("exit"), ask("crash")) == (child.Finished(7, ""), child.Finished(-signal.SIGSEGV, ""))
    assert ask("count") == first


def test_words_arrive_whole(ask):
    assert ask("echo", "", "a b", "算子", 3).output == "[][a b][算子][3]"
    assert ask("echo", *["word"] * 200_000, "last").output.endswith("[word][last]")


def test_more_descriptors_than_one_message_holds_keep_their_numbers(ask):
    with ExitStack() as stack:
        files = [stack.enter_context(os.fdopen(os.memfd_create("file"))).fileno() for _ in range(300)][::-1]
        assert ask("sign", *files, pass_fds=files).ok
        assert [int(os.pread(file, 9, 0)) for file in files] == files


def test_the_limit_on_memory_is_each_requests_own(ask):
    assert [ask("allocate", memory_bytes=1 << bits).output for bits in (28, 30)] == [str(errno.ENOMEM), "0"]


@pytest.mark.parametrize(("verb", "start"), [("hang", "here\n"), ("flood", "more\n")])
def test_a_request_that_overruns_is_warned_then_killed_and_the_next_hears_nothing_of_it(ask, verb, start):
    done = ask(verb, timeout=1)
    assert done.timed_out
    assert done.output.startswith(start)
    assert len(done.output) < 3 * child.KEPT_OUTPUT_BYTES
    assert ask("echo", "next") == child.Finished(0, "[next]")


def test_a_request_that_leaves_a_process_behind_ends_its_server(ask):
    before = ask("count")
    assert ask("stray").ok
    assert ask("count") != before


def test_a_server_that_is_killed_while_it_waits_costs_no_request(ask):
    pid = int(ask("count").output.split()[1])
    os.kill(pid, signal.SIGKILL)
    while Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z":
        time.sleep(0.01)
    assert ask("count").ok


def test_threads_get_their_own_answers(ask):
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda n: ask("echo", n).output, range(60))) == [f"[{n}]" for n in range(60)]
