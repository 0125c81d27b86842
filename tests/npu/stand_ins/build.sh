#!/bin/bash
# The build.sh of CANN's operator repositories. The options are those of ops-math:scripts/build.conf.sh.
set -eo pipefail
cd "$(dirname "$0")"
side=.
for option; do
  case $option in
    --pkg) pkg=1 ;;
    --experimental) side=experimental ;;
    --soc=ascend*) soc=${option#*=} ;;
    --ops=?*) ops=${option#*=} ;;
    --vendor_name=?*) vendor=${option#*=} ;;
    -j[1-9]*) ;;
    *) echo "[ERROR] Invalid option: $option" && exit 1 ;;
  esac
done
: "${pkg:?}" "${soc:?}" "${ops:?}" "${ASCEND_HOME_PATH:?}"

# For a machine without CMake: the files that the build reads in third_party/.
for needed in $(cat cmake/needed 2>/dev/null); do
  [ -e "third_party/$needed" ] || { echo "CMake Error at cmake/fetch.cmake:3 (message): no $needed" && exit 1; }
done

# The repository's download recipes run in real CMake, in a fresh build folder (ops-math:scripts/build_cmake.sh).
if [ -d cmake/third_party ]; then
  rm -rf build
  cmake -S . -B build "-DCANN_3RD_LIB_PATH=$PWD/third_party"
  cmake --build build
fi

# ops-math:build.sh puts the time before each line.
package-operators "$soc" "${vendor:-custom}_math" "$side" "$ops" 2>&1 | sed "s/^/[2026-01-01 00:00:00] /"
