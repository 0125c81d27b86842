// libascendcl, a package's tiling library and the helpers' libraries, in one.
//
// The signatures are those of runtime:include/external/acl/acl_rt.h, and the codes those of rt_error_codes.h and
// acl_base_rt.h beside it.
#include <fcntl.h>
#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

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

int aclrtCreateStream(void** stream) {
  *stream = &device;
  return device < 0 ? kNoContext : 0;
}

int aclrtMalloc(void** address, size_t size, int policy) {
  return size && policy == 0 && (*address = malloc(size)) ? 0 : kInvalidParameter;
}

int aclrtMemcpy(void* to, size_t room, const void* from, size_t count, int kind) {
  if (count > room || (kind != 1 && kind != 2)) return kInvalidParameter;
  memcpy(to, from, count);
  return 0;
}

int aclrtSynchronizeStreamWithTimeout(void* stream, int32_t milliseconds) {
  const char* code = Read("stuck-%d", device);
  return stream != &device || milliseconds <= 0 ? kInvalidParameter : code ? atoi(code) : 0;
}

int aclrtDestroyStream(void* stream) { return stream == &device ? 0 : kInvalidParameter; }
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
