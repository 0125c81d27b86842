// libascendcl, a package's tiling library and the helpers' libraries, in one.
//
// The signatures are those of runtime:include/external/acl/acl_rt.h, and the codes those of rt_error_codes.h and
// acl_base_rt.h beside it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

enum { kInvalidParameter = 100000, kNotInitialised = 100001, kBadDevice = 107001, kNoContext = 107002 };
enum { kDeviceInUse = 507008 };

static int initialised, device = -1;

static const char* State(const char* name, int number) {
  static char path[4096];
  int length = snprintf(path, sizeof path, "%s/usr/local/Ascend/driver/lib64/stand-in/", getenv("STAND_IN_ROOT"));
  snprintf(path + length, sizeof path - length, name, number);
  return path;
}

static const char* Read(const char* name, int number) {
  static char text[64];
  FILE* file = fopen(State(name, number), "r");
  if (!file) return NULL;
  const char* line = fgets(text, sizeof text, file);
  fclose(file);
  return line;
}

// It needs no aclInit, and may give NULL (runtime:src/acl/aclrt_impl/acl_rt_impl_base.cpp).
const char* aclrtGetSocName(void) { return Read("runtime-is-silent", 0) ? NULL : Read("chip", 0); }

int aclInit(const char* configuration) { return configuration || initialised++ ? kInvalidParameter : 0; }

int aclrtSetDevice(int32_t id) {
  char pattern[4096];
  glob_t nodes = {0};
  snprintf(pattern, sizeof pattern, "%s/dev/davinci[0-9]*", getenv("STAND_IN_ROOT"));
  glob(pattern, 0, NULL, &nodes);
  if (!initialised) return kNotInitialised;
  if (id < 0 || id >= (int)nodes.gl_pathc) return kBadDevice;
  device = atoi(strrchr(nodes.gl_pathv[id], 'i') + 1);
  if (flock(open(State("busy-%d", device), O_RDONLY), LOCK_EX | LOCK_NB) == 0) return 0;
  creat(State("clash", 0), 0644);
  return kDeviceInUse;
}

// The launches of a bench that the stream has not run yet. Each copy of this library reaches them through the stream.
struct Stream {
  const char* library;
  uint8_t *a, *b, *y;
  int64_t first, last;
};
static struct Stream queued;

int aclrtCreateStream(void** stream) {
  *stream = &queued;
  return device < 0 ? kNoContext : 0;
}

int aclrtMalloc(void** address, size_t size, int policy) {
  int64_t* block = size && policy == 0 ? malloc(size + 16) : NULL;
  if (!block) return kInvalidParameter;
  *block = size, *address = block + 2;
  return 0;
}

int aclrtMemcpy(void* to, size_t room, const void* from, size_t count, int kind) {
  if (count > room || (kind != 1 && kind != 2)) return kInvalidParameter;
  memcpy(to, from, count);
  return 0;
}

void launch_bench(uint32_t blocks, struct Stream* stream, uint8_t* a, uint8_t* b, uint8_t* y, uint8_t* workspace,
                  int64_t* tiling) {
  Dl_info self;
  dladdr(&queued, &self);
  *stream = (struct Stream){self.dli_fname, a, b, y, stream->library ? stream->first : tiling[0], tiling[1]};
}

// A launch leaves this much behind each tensor.
static int64_t SizeOf(uint8_t* tensor) { return ((int64_t*)tensor)[-2] - 512; }

// Has the program `device` run them.
static int RunQueued(void) {
  static int sockets[2];
  if (!sockets[0] && !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) && !fork()) {
    char number[16], *program = strdup(State("device", 0)), *python = strdup(State("python", 0));
    snprintf(number, sizeof number, "%d", device);
    dup2(sockets[1], 0), dup2(sockets[1], 1);
    for (int other = 3; other < 256; ++other) close(other);  // Among them are the locks on the device.
    execl("/bin/sh", "sh", python, program, State("", 0), queued.library, number, NULL);
  }
  if (sockets[1]) close(sockets[1]), sockets[1] = 0;
  int64_t header[] = {queued.first, queued.last, SizeOf(queued.a), SizeOf(queued.y)}, code = 507899;
  send(sockets[0], header, sizeof header, 0);
  send(sockets[0], queued.a, header[2], 0), send(sockets[0], queued.b, header[2], 0);
  recv(sockets[0], &code, sizeof code, MSG_WAITALL), recv(sockets[0], queued.y, header[3], MSG_WAITALL);
  queued.library = NULL;
  return code;
}

int aclrtSynchronizeStreamWithTimeout(void* stream, int32_t milliseconds) {
  const char* code = Read("stuck-%d", device);
  if (stream != &queued || milliseconds <= 0) return kInvalidParameter;
  return code ? atoi(code) : queued.library ? RunQueued() : 0;
}

int aclrtDestroyStream(void* stream) { return stream == &queued ? 0 : kInvalidParameter; }
int aclrtResetDevice(int32_t id) { return id < 0 ? kBadDevice : 0; }
int aclFinalize(void) { return 0; }

// ttk:core_modules/operator/registries.py
int TbeLoadSoAndSaveToRegistry(const char* path) { return path == NULL; }

// What kernels/helpers/helper.h says that each core reads back.
static void ReadBack(uint32_t blocks, const void* word, uint8_t* readback, const uint32_t* tiling) {
  const size_t working = blocks - (Read("dead-core", 0) != NULL);
  for (size_t at = 0; at < working * tiling[0]; at += 8) memcpy(readback + at, word, 8);
}

void launch_clear_ub(uint32_t blocks, void* stream, uint8_t* seed, uint8_t* readback, uint32_t* tiling) {
  ReadBack(blocks, seed, readback, tiling);
}

void launch_clear_l1(uint32_t blocks, void* stream, uint8_t* seed, uint8_t* readback, uint32_t* tiling) {
  ReadBack(blocks, seed, readback, tiling);
}

void launch_clear_l0(uint32_t blocks, void* stream, uint16_t* seed, uint8_t* readback, uint32_t* tiling) {
  const float value = (1024 + (seed[0] & 1023)) / 1024.0f * (1 << (seed[0] >> 10 & 31)) / (1 << 15);
  const float sums[] = {tiling[2] * value * value, tiling[2] * value * value};
  ReadBack(blocks, sums, readback, tiling);
}

void launch_warmup(uint32_t blocks, void* stream, int32_t* seed, uint8_t* readback, uint32_t* tiling) {
  const int32_t sums[] = {seed[0] + 1, seed[1] + 1};
  ReadBack(blocks, sums, readback, tiling);
}
