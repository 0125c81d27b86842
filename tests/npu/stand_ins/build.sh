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

# Without a network, what third_party/ lacks cannot be had (ops-math:cmake/fetch_cann_cmake.cmake).
for needed in $(cat cmake/needed 2>/dev/null); do
  [ -e "third_party/$needed" ] || { echo "CMake Error at cmake/fetch.cmake:3 (message): no $needed" && exit 1; }
done

# ops-math:build.sh puts the time before each line.
package-operators "$soc" "${vendor:-custom}_math" "$side" "$ops" 2>&1 | sed "s/^/[2026-01-01 00:00:00] /"
